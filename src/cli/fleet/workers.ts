import { dirname, join, resolve } from "node:path";
import { GateClient } from "../../client/client.ts";
import { GateError } from "../../errors.ts";
import { isEncrypted, readPrivateKey } from "../../home/private-key.ts";
import { usualKeyFile } from "../../home/private-key-place.ts";
import { readSettings } from "../../home/settings.ts";
import { createLog } from "../../log.ts";
import type { Role } from "../../records/fields.ts";
import { readReviewerSettings } from "../../review/settings-file.ts";
import { short } from "../../text.ts";
import { summaryOf } from "../../workers/evidence.ts";
import { describeEvent, type ReviewerEvent } from "../../workers/review/events.ts";
import { startReviewer } from "../../workers/reviewer.ts";
import { type RunnerEvent, startRunner } from "../../workers/runner.ts";
import { placesOf, sandboxFor } from "../worker.ts";
import { onceEnabled, type Stoppable } from "./enabled.ts";
import { keyIn, ownUrl } from "./places.ts";
import { reviewerFileOf } from "./plan.ts";

export interface Orders {
  home: string;
  /** Where the API listens. */
  url: string;
  sandbox: boolean;
}

async function clientFor(url: string, file: string, role: Role): Promise<GateClient> {
  const key = await readPrivateKey(file);
  const remedy = `Make it a key of its own, with: gate key new NAME --role ${role} --home DIR`;
  if (isEncrypted(key)) throw new GateError("config_invalid", `${file} is encrypted, so no worker can use it.`, remedy);
  // Whatever address the API listens on, it is this machine's own.
  const client = new GateClient({ url, key, allowHttp: true });
  const { name, kind, roles } = await client.me();
  if (kind !== "human" && roles.includes(role)) return client;
  throw new GateError("config_invalid", `${name} is listed under workers, but is a person or not a ${role}.`, remedy);
}

function describeRun(event: RunnerEvent): string {
  const about = event.job ? `${event.job.repository} ${short(event.job.commit)} ${event.job.requirement}: ` : "";
  if (event.type === "fault") return about + describeEvent({ type: "fault", error: event.error });
  return about + (event.type === "attested" ? summaryOf(event.evidence) : event.type);
}

/** Starts each worker that gate.yaml lists, adding it to `started` so that the caller can stop it whatever follows. */
export async function startWorkers(
  { home, url: listening, sandbox: isolate }: Orders,
  started: Stoppable[],
): Promise<void> {
  const { workers } = readSettings(home);
  if (!workers) {
    const remedy =
      "List them there under workers, or make the home with: gate init --remote URL --builders COUNT --reviewers LIST";
    throw new GateError("config_invalid", "gate.yaml lists no workers.", remedy);
  }
  const { parallel, url = ownUrl(listening) } = workers;
  const [keys, log, sandbox] = [
    resolve(home, workers.keys),
    createLog("workers"),
    await sandboxFor({ sandbox: isolate }),
  ];
  const hide = [home, keys, dirname(usualKeyFile("any"))];
  const equip = async (name: string, role: Role) => {
    const client = await clientFor(url, keyIn(keys, name), role);
    return { client, sandbox, parallel, ...placesOf({ parallel, sandbox: isolate, hide }, client, name) };
  };
  const levelOf = ({ type }: ReviewerEvent | RunnerEvent): "warn" | "info" =>
    ["fault", "warning", "out_of_budget"].includes(type) ? "warn" : "info";

  for (const worker of workers.reviewers) {
    const settings = readReviewerSettings(join(home, reviewerFileOf(worker)));
    const onEvent = (event: ReviewerEvent): void => log[levelOf(event)]({ worker }, describeEvent(event));
    const start = async () => startReviewer({ ...(await equip(worker, "reviewer")), settings, onEvent });
    started.push(await onceEnabled(start, log.child({ worker })));
  }
  for (const worker of workers.runners) {
    const onEvent = (event: RunnerEvent): void => log[levelOf(event)]({ worker }, describeRun(event));
    const start = async () => startRunner({ ...(await equip(worker, "runner")), onEvent });
    started.push(await onceEnabled(start, log.child({ worker })));
  }
  log.info({ reviewers: workers.reviewers, runners: workers.runners }, "working");
}
