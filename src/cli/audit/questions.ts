import { Archive } from "../../audit/archive.ts";
import { exposureOf } from "../../audit/exposure.ts";
import { Folder } from "../../audit/folder.ts";
import { ENTRY_KINDS } from "../../audit/happening.ts";
import { logOf } from "../../audit/log.ts";
import type { Period } from "../../audit/period.ts";
import { storiesOf } from "../../audit/story.ts";
import { fetchExposure, fetchLog, fetchStories } from "../../client/audit.ts";
import type { GateClient } from "../../client/client.ts";
import { GateError } from "../../errors.ts";
import { some } from "../../text.ts";
import { type Connection, connect } from "../connect.ts";
import { type Printing, print } from "../output.ts";
import { type InRepository, repositoryMeant } from "../request.ts";
import { exposureLines, logLines, storyLines } from "./render.ts";

interface Options extends Connection, Printing, Period, InRepository {
  from?: string;
  limit: number;
}

/** The same code answers in a running gate and over an export. */
async function ask<T>(
  options: Options,
  ofGate: (client: GateClient) => Promise<T>,
  ofExport: (archive: Archive) => Promise<T>,
): Promise<T> {
  if (options.from === undefined) return ofGate(await connect(options));
  const archive = await Archive.of(Folder.existing(options.from));
  return ofExport(archive).finally(() => archive.close());
}

function repositoryIn({ repositories }: Archive, { repository }: InRepository): string {
  const [only, ...others] = repository ? [repository] : repositories;
  if (only && others.length === 0) return only;
  throw new GateError("usage", `This could mean any of ${some(repositories, 10)}.`, "Say which with --repository NAME");
}

export async function show(of: string, options: Options): Promise<void> {
  const query = { of, limit: options.limit };
  const stories = await ask(
    options,
    async (client) => fetchStories(client, (await repositoryMeant(client, options)).name, query),
    async (archive) => storiesOf(archive, { ...query, repository: repositoryIn(archive, options) }),
  );
  print(options, stories, storyLines(stories));
}

export async function log(options: Options & { identity?: string; kind?: string[]; before?: number }): Promise<void> {
  const { identity, kind, repository, since, until, before, limit } = options;
  const unknown = kind?.find((name) => !(ENTRY_KINDS as string[]).includes(name));
  if (unknown !== undefined)
    throw new GateError("usage", `No entry is of the kind ${unknown}.`, `Name any of: ${ENTRY_KINDS.join(", ")}`);
  const query = { identity, kind: kind?.join(), repository, since, until, before, limit };
  const found = await ask(
    options,
    (client) => fetchLog(client, query),
    (archive) => logOf(archive, query),
  );
  print(options, found, logLines(found));
}

export async function exposure(identity: string, options: Options): Promise<void> {
  const { since, until, limit } = options;
  const found = await ask(
    options,
    (client) => fetchExposure(client, identity, { since, until, limit }),
    (archive) => exposureOf(archive, { identity, since, until, limit }),
  );
  print(options, found, exposureLines(found));
}
