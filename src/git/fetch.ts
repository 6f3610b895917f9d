import type { Oid } from "../change/types.ts";
import { GateError } from "../errors.ts";
import { inMiB, LIMITS } from "../limits.ts";
import { downloadSources, downloadTarget, isNotOffered } from "./download.ts";
import { lineTo } from "./http-line.ts";
import type { ListedRef } from "./line.ts";
import type { Mirror } from "./mirror.ts";
import { isOid } from "./objects.ts";
import { TOO_LARGE } from "./quarantine.ts";
import { type Access, accessTo, type Remote, unavailable } from "./remote.ts";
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

interface Batch {
  calls: Source[][];
  snapshot: Promise<Snapshot>;
}

/** A ref can move between the listing and the download. The fetch then starts again. */
const ATTEMPTS = 3;

/** For each mirror, the fetches that have not begun, by remote and target. */
const waiting = new WeakMap<Mirror, Map<string, Batch>>();

/**
 * Asks the remote what these refs hold now. On return the mirror has the tip, and every source that holds what was
 * expected and is not `invalid`. Calls that are waiting for their turn share one fetch.
 */
export async function fetchRefs(
  mirror: Mirror,
  remote: Remote,
  { target, sources }: { target: string; sources: Source[] },
): Promise<Fetched> {
  const batch = nextBatch(mirror, remote, target);
  batch.calls.push(sources);
  const { tip, values, refused } = await batch.snapshot;
  const fetched: Fetched = { tip, sources: new Map(), invalid: new Map() };
  for (const { ref, expected } of sources) {
    fetched.sources.set(ref, values.get(ref) ?? null);
    const reason = values.get(ref) === expected && refused.get(expected);
    if (reason) fetched.invalid.set(ref, reason);
  }
  return fetched;
}

/** Tells a source that was refused for its weight from one whose objects are bad. */
export function assertNotOverweight({ invalid }: Fetched): void {
  for (const [ref, reason] of invalid) {
    if (!reason.includes(TOO_LARGE)) continue;
    const message = `${ref} brings more than ${inMiB(LIMITS.fetchBytes)} of new objects.`;
    throw new GateError("too_large", message, "Split the change, or keep large files outside git.");
  }
}

function nextBatch(mirror: Mirror, remote: Remote, target: string): Batch {
  const batches = waiting.get(mirror) ?? new Map<string, Batch>();
  const key = `${target} ${remote.url}`;
  const batch: Batch = batches.get(key) ?? {
    calls: [],
    snapshot: inTurn(mirror, () => {
      batches.delete(key); // A call from now on must not be answered with what the remote said before it.
      return fetchBatch(mirror, remote, target, batch.calls.flat());
    }),
  };
  waiting.set(mirror, batches.set(key, batch));
  return batch;
}

async function fetchBatch(mirror: Mirror, remote: Remote, target: string, sources: Source[]): Promise<Snapshot> {
  const access = await accessTo(remote);
  const refs = [...new Set([target, ...sources.map(({ ref }) => ref)])];
  for (let attempt = 1; ; attempt++) {
    try {
      const list = async () => valuesOf(refs, await (await lineTo(mirror, access)).list(refs));
      const values = await list();
      const tip = usableTip(access, target, values.get(target));
      await downloadTarget(mirror, access, tip);
      const wanted = new Set(sources.flatMap(({ ref, expected }) => (values.get(ref) === expected ? [expected] : [])));
      const stillListed = async (oid: Oid) => [...(await list()).values()].includes(oid);
      return { tip, values, refused: await downloadSources(mirror, access, { oids: [...wanted], tip, stillListed }) };
    } catch (error) {
      if (error instanceof GateError && error.code === "remote_unavailable") throw error;
      if (attempt === ATTEMPTS || !isNotOffered(error)) throw unavailable(access, error);
    }
  }
}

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
