import type { Oid } from "../change/types.ts";
import { GateError, messageOf } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { httpLine } from "./http-line.ts";
import { commandLine, type Line, type ListedRef } from "./line.ts";
import { lastTip, type Mirror, rememberTip } from "./mirror.ts";
import { isOid } from "./objects.ts";
import { quarantined, TOO_LARGE } from "./quarantine.ts";
import { type Access, accessTo, type Remote, unavailable, wordsOf } from "./remote.ts";
import { inTurn } from "./turns.ts";

export interface Source {
  ref: string;
  expected: Oid;
}

export interface Fetched {
  tip: Oid;
  /** What each source ref holds. Null when it is absent, or is a symbolic ref and so holds no id of its own. */
  sources: Map<string, Oid | null>;
  /** Refs that hold what was expected, but whose objects were refused, with the reason. */
  invalid: Map<string, string>;
}

interface Snapshot {
  tip: Oid;
  values: Map<string, Oid>;
  refused: Map<Oid, string>;
}

const ATTEMPTS = 3;

/** A ref moved after it was listed, and the remote no longer offers its old value. */
const OVERTAKEN = /not our ref|unadvertised object/;

/** The fault is in the objects asked for, not in the network or this machine. */
const BAD_OBJECTS = new RegExp(
  [
    TOO_LARGE,
    "fsck error|Not all child objects|invalid (blob|tree|commit|tag)|expected type|is a \\w+, not a",
    "did not receive expected object|did not send all necessary|repository corruption|Failed to traverse",
  ].join("|"),
);

/** For each mirror, the fetches that have not begun, by remote and target. */
const waiting = new WeakMap<Mirror, Map<string, { calls: Source[][]; snapshot: Promise<Snapshot> }>>();

/**
 * Asks the remote what these refs hold now. On return the mirror has the tip, and every source that holds what was
 * expected and is not `invalid`. Calls that are waiting for their turn share one fetch.
 */
export async function fetchRefs(
  mirror: Mirror,
  remote: Remote,
  { target, sources }: { target: string; sources: Source[] },
): Promise<Fetched> {
  const batches = waiting.get(mirror) ?? new Map();
  waiting.set(mirror, batches);
  const key = `${target} ${remote.url}`;
  if (!batches.has(key)) {
    const calls: Source[][] = [];
    const snapshot = inTurn(mirror, () => {
      batches.delete(key); // A call from now on must not be answered with what the remote said before it.
      return fetchBatch(mirror, remote, target, calls.flat());
    });
    batches.set(key, { calls, snapshot });
  }
  batches.get(key).calls.push(sources);
  const { tip, values, refused }: Snapshot = await batches.get(key).snapshot;
  const fetched: Fetched = { tip, sources: new Map(), invalid: new Map() };
  for (const { ref, expected } of sources) {
    fetched.sources.set(ref, values.get(ref) ?? null);
    const reason = values.get(ref) === expected && refused.get(expected);
    if (reason) fetched.invalid.set(ref, reason);
  }
  return fetched;
}

async function fetchBatch(mirror: Mirror, remote: Remote, target: string, sources: Source[]): Promise<Snapshot> {
  const access = await accessTo(remote);
  const refs = [...new Set([target, ...sources.map(({ ref }) => ref)])];
  for (let attempt = 1; ; attempt++) {
    try {
      const listed = await (await lineTo(mirror, access)).list(refs);
      const values = valuesOf(refs, listed);
      const tip = usableTip(access, target, values.get(target));
      await adopt(mirror, access, tip);
      const wanted = sources
        .filter(({ ref, expected }) => values.get(ref) === expected)
        .map(({ expected }) => expected);
      return { tip, values, refused: await admit(mirror, access, [...new Set(wanted)], tip) };
    } catch (error) {
      if (error instanceof GateError && error.code === "remote_unavailable") throw error;
      if (attempt === ATTEMPTS || !OVERTAKEN.test(messageOf(error))) throw unavailable(access, error);
    }
  }
}

const lineTo = async ({ git }: Mirror, access: Access): Promise<Line> =>
  (access.protocol.startsWith("http") && (await httpLine(git, access))) || commandLine(git, access);

function valuesOf(refs: string[], listed: ListedRef[]): Map<string, string> {
  const byBytes = new Map(refs.map((ref) => [Buffer.from(ref).toString("latin1"), ref]));
  const values = new Map<string, string>();
  for (const { name, value, symbolic } of listed) {
    const ref = byBytes.get(name);
    if (ref && !symbolic) values.set(ref, value);
  }
  return values;
}

function usableTip({ url }: Access, target: string, tip: string | undefined): Oid {
  if (tip === undefined) {
    throw new GateError(
      "remote_unavailable",
      `${url} has no ${target}: the repository is empty, or that ref is missing or symbolic.`,
      "Push a first commit to that ref, or correct the policy's target.",
    );
  }
  if (isOid(tip)) return tip;
  const message = `${url} is a SHA-256 repository, which the gate does not support.`;
  throw new GateError("remote_unavailable", message, "Use a repository with SHA-1 object ids.");
}

/** The target is taken as it is. Honest old history often fails fsck, and refusing it would protect nothing. */
async function adopt(mirror: Mirror, access: Access, tip: Oid): Promise<void> {
  const [have, held] = await Promise.all([lastTip(mirror), mirror.objects.info(tip)]);
  if (!held) {
    const line = await lineTo(mirror, access);
    await quarantined(mirror, Infinity, (options) => line.download({ wants: [tip], have, fsck: false }, options));
  }
  if (held && have === tip) return;
  if ((await mirror.objects.info(tip))?.type !== "commit") throw new Error("the target does not hold a commit");
  await rememberTip(mirror, tip);
}

/** Brings in whichever of `oids` the mirror lacks, and says which were refused. */
async function admit(mirror: Mirror, access: Access, oids: Oid[], tip: Oid): Promise<Map<Oid, string>> {
  const refused = new Map<Oid, string>();
  const inspect = () => Promise.all(oids.map((oid) => mirror.objects.info(oid)));

  // One bad object fails a whole pack, so halves are tried until it is alone.
  async function download(wants: Oid[]): Promise<void> {
    const line = await lineTo(mirror, access);
    try {
      await quarantined(mirror, LIMITS.fetchBytes, (options) =>
        line.download({ wants, have: tip, fsck: true }, options),
      );
    } catch (error) {
      if (!BAD_OBJECTS.test(messageOf(error))) throw error;
      if (wants.length === 1) return void refused.set(wants[0] as Oid, wordsOf(access, messageOf(error)));
      await download(wants.slice(0, wants.length >> 1));
      await download(wants.slice(wants.length >> 1));
    }
  }

  let found = await inspect();
  if (found.includes(undefined)) {
    await download(oids.filter((_, i) => !found[i]));
    found = await inspect();
  }
  for (const [i, oid] of oids.entries()) {
    const type = found[i]?.type;
    if (type === "commit" || refused.has(oid)) continue;
    if (!type) throw new Error(`it did not send ${oid}`);
    refused.set(oid, `${oid} is a ${type}, not a commit`);
  }
  return refused;
}
