import { setImmediate as nextTurn } from "node:timers/promises";
import type { Knex } from "knex";
import type { Evidence, Verdict } from "../decide/facts.ts";
import { atomically } from "../journal/dialect.ts";
import { topic } from "../journal/filing.ts";
import { evidenceOn, runEntries } from "../queue/runs.ts";
import type { Ledger } from "./ledger.ts";
import { knownTip } from "./situation.ts";

const DAY_MS = 86_400_000;
const PAGE = 200;
/** Change packs share the table. They prove promotions, and never expire. */
const ARTIFACT = { kind: "artifact" };

/** The artifacts behind each open request, each run of the queue, and the tip that those build on. */
async function reliedOn({ journal, board }: Ledger, repository: string): Promise<string[]> {
  const reader = journal.reading();
  const [files, runs, tip] = await Promise.all([
    board.open(repository),
    runEntries(reader, repository),
    knownTip(reader, repository),
  ]);
  const commits = [
    ...(tip ? [tip] : []),
    ...runs.flatMap(({ onto, steps }) => [onto, steps.at(-1)?.commit ?? onto]),
    ...files.flatMap(({ dossier }) => dossier.ejection?.commit ?? []),
  ];
  const records: (Evidence | Verdict)[] = [
    ...files.flatMap(({ dossier }) => [...dossier.evidence, ...dossier.verdicts]),
    ...(await evidenceOn(reader, repository, commits)),
  ];
  return records.flatMap(({ payload }) => payload.artifacts ?? []).map(({ sha256 }) => sha256);
}

/** A record may cite bytes that were stored long before it. */
async function isCitedSince(
  { journal }: Ledger,
  repositories: string[],
  digest: string,
  cutoff: string,
): Promise<boolean> {
  const latest = await Promise.all(repositories.map((name) => journal.latest(topic.artifact(name, digest), 1)));
  return latest.flat().some(({ at }) => at >= cutoff);
}

/** One that has been uploaded again meanwhile stays. */
const remove = (db: Knex, digest: string, cutoff: string): Promise<boolean> =>
  atomically(db, async (trx) => {
    const removed = await trx("blobs")
      .where({ ...ARTIFACT, digest })
      .where("stored_at", "<", cutoff)
      .delete();
    if (removed > 0) {
      await trx("blob_parts")
        .where({ ...ARTIFACT, digest })
        .delete();
    }
    return removed > 0;
  });

/** Deletes the artifacts that are past `retention_days`, and returns how many. The journal holds only their digests. */
export async function expireArtifacts(ledger: Ledger, signal: AbortSignal): Promise<number> {
  const db = ledger.database.knex;
  const cutoff = new Date(Math.max(0, Date.now() - ledger.home.settings.retention_days * DAY_MS)).toISOString();
  let expired = 0;
  for (let after = ""; !signal.aborted; ) {
    const old = db("blobs").where(ARTIFACT).where("stored_at", "<", cutoff);
    const digests: string[] = await old.where("digest", ">", after).orderBy("digest").limit(PAGE).pluck("digest");
    if (digests.length === 0) break;
    await ledger.journal.catchUp();
    const { policies, invalid } = await ledger.configs.current();
    const repositories = [...policies.keys(), ...invalid.keys()];
    const kept = new Set((await Promise.all(repositories.map((name) => reliedOn(ledger, name)))).flat());
    for (const digest of digests) {
      after = digest;
      if (signal.aborted || kept.has(digest) || (await isCitedSince(ledger, repositories, digest, cutoff))) continue;
      if (await remove(db, digest, cutoff)) expired++;
      await nextTurn();
    }
  }
  return expired;
}
