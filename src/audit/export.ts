import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { appendFile, mkdir, mkdtemp, readdir, rename, rm, truncate, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fetchHead, fetchLines, fetchPacks } from "../client/audit.ts";
import type { GateClient } from "../client/client.ts";
import { sha256 } from "../digest.ts";
import type { GateError } from "../errors.ts";
import { type Entry, GENESIS } from "../journal/entries.ts";
import { peek } from "../records/envelope.ts";
import type { Head } from "../records/statements.ts";
import { PACKS_PER_CALL } from "../views/audit.ts";
import { linesIn, linkAfter } from "./chain.ts";
import { fault } from "./faults.ts";
import { Folder } from "./folder.ts";

export interface Exported {
  head: Head;
  /** What this run added. */
  entries: number;
  packs: number;
  /** Packs that an intent names, and that the gate no longer holds intact. */
  missing_packs: string[];
}

const STAGING = ".partial-";
const WRITES_AT_ONCE = 16;
const NEWLINE = Buffer.from("\n");

function headIn(jws: string, where: string): Head {
  try {
    const { seq, hash } = peek(jws).payload as Head;
    return { seq, hash };
  } catch {
    throw fault(`${where} is not a signed head.`);
  }
}

const notExtended = (folder: Folder, held: Head): GateError =>
  fault(
    `The gate's journal does not extend the ${held.seq} entries in ${folder.dir}: it was rolled back or rewritten, or is another gate's.`,
    "Nothing was changed. Keep that folder as evidence, and export into a new one.",
  );

/** Where the folder's journal ends. Whole lines past its signed head are an interrupted run's, and are kept. */
async function endOf(folder: Folder, note: (entry: Entry) => void): Promise<{ head: Head; bytes: number }> {
  const end = { head: GENESIS, bytes: 0 };
  const signed = existsSync(folder.head) ? headIn(folder.signedHead(), folder.head) : GENESIS;
  let holdsSigned = signed.hash === GENESIS.hash;
  for await (const { entry, line, head } of existsSync(folder.journal) ? folder.links() : []) {
    note(entry);
    holdsSigned ||= head.hash === signed.hash;
    end.head = head;
    end.bytes += line.length + 1;
  }
  if (holdsSigned) return end;
  throw fault(`${folder.journal} lacks entry ${signed.seq}, which its head names.`, "Export into a new folder.");
}

async function stageLines(
  client: GateClient,
  { folder, staged }: { folder: Folder; staged: Folder },
  { held, signed }: { held: Head; signed: Head },
  note: (entry: Entry) => void,
): Promise<void> {
  let head = held;
  async function* checked(): AsyncGenerator<Buffer> {
    for await (const line of linesIn(fetchLines(client, held.seq, signed.seq))) {
      if (head === held && held.seq > 0 && !line.includes(`"prev":"${held.hash}"`)) throw notExtended(folder, held);
      const link = linkAfter(head, line);
      note(link.entry);
      head = link.head;
      yield Buffer.concat([line, NEWLINE]);
    }
  }
  await pipeline(checked, createWriteStream(staged.journal, { highWaterMark: 1024 * 1024 }));
  if (head.hash === signed.hash) return;
  if (signed.seq <= held.seq) throw notExtended(folder, held);
  throw fault(`The gate signed entry ${signed.seq} as its head, but the journal that it sent does not end in that.`);
}

/** Returns the digests that did not come. */
async function stagePacks(client: GateClient, staged: Folder, digests: string[]): Promise<string[]> {
  const awaited = new Set(digests);
  await mkdir(staged.packs);
  for (let start = 0; start < digests.length; start += PACKS_PER_CALL) {
    const packs: Buffer[] = [];
    const write = (): Promise<unknown> =>
      Promise.all(packs.splice(0).map((pack) => writeFile(staged.packFile(sha256(pack)), pack, { flush: true })));
    for await (const line of linesIn(fetchPacks(client, digests.slice(start, start + PACKS_PER_CALL)))) {
      const pack = Buffer.from(line.toString(), "base64");
      if (awaited.delete(sha256(pack)) && packs.push(pack) === WRITES_AT_ONCE) await write();
    }
    await write();
  }
  return [...awaited];
}

/** The head goes last. If this is cut short, the next run finds whole lines to keep, and at most a torn one to drop. */
async function publish(folder: Folder, staged: Folder, heldBytes: number): Promise<void> {
  await appendFile(folder.journal, "");
  await truncate(folder.journal, heldBytes);
  await pipeline(createReadStream(staged.journal), createWriteStream(folder.journal, { flags: "a", flush: true }));
  await mkdir(folder.packs, { recursive: true });
  for (const file of staged.packFiles()) await rename(file, join(folder.packs, basename(file)));
  await rename(staged.head, folder.head);
}

/** Brings the export in `dir` up to the gate's head. Until all of it has arrived, an earlier export stays as it was. */
export async function exportTo(client: GateClient, dir: string): Promise<Exported> {
  const folder = new Folder(dir);
  const wanted = new Set<string>();
  const note = (entry: Entry): void => {
    if (entry.kind === "intent" && !existsSync(folder.packFile(entry.payload.pack))) wanted.add(entry.payload.pack);
  };
  const end = await endOf(folder, note);
  const jws = await fetchHead(client);
  const head = headIn(jws, "What the gate sent");

  await mkdir(dir, { recursive: true });
  for (const name of await readdir(dir)) if (name.startsWith(STAGING)) await rm(join(dir, name), { recursive: true });
  const staged = new Folder(await mkdtemp(join(dir, STAGING)));
  try {
    await stageLines(client, { folder, staged }, { held: end.head, signed: head }, note);
    const missing_packs = await stagePacks(client, staged, [...wanted]);
    await writeFile(staged.head, `${jws}\n`, { flush: true });
    await publish(folder, staged, end.bytes);
    return { head, entries: head.seq - end.head.seq, packs: wanted.size - missing_packs.length, missing_packs };
  } finally {
    await rm(staged.dir, { recursive: true, force: true });
  }
}
