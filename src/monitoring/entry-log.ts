import type { Entry } from "../journal/entries.ts";
import type { Log } from "../log.ts";

interface About {
  aud: string;
  repository?: string;
  request_id?: string;
  candidate_commit?: string;
  commit?: string;
  action?: string;
}

/** Fields are picked one by one, since an entry also holds a signature and its signer's prose. */
function logEntry(log: Log, entry: Entry): void {
  const { seq } = entry;
  if ("signer" in entry) {
    const { repository, request_id, candidate_commit, commit = candidate_commit, action }: About = entry.payload;
    const { kind, id: record, signer: identity } = entry;
    log.info({ seq, kind, action, identity, repository, request_id, commit, record }, "record accepted");
  } else if (entry.kind === "denial") {
    const { record_kind: kind, code, identity, repository, request_id, candidate: commit, record } = entry;
    log.warn({ seq, kind, code, identity, repository, request_id, commit, record }, "record denied");
  } else if (entry.kind === "lease" || entry.kind === "lapse") {
    const { id: job, kind, requirement, attempt, repository, commit } = entry.job;
    const request_id = entry.job.kind === "review" ? entry.job.request_id : undefined;
    log.info(
      { seq, job, kind, requirement, attempt, identity: entry.holder, repository, request_id, commit },
      entry.kind === "lease" ? "job leased" : `job ${entry.cause}`,
    );
  } else if (entry.kind === "move" && entry.payload.move !== "adopted") {
    const { move, repository, from, to } = entry.payload;
    log.warn({ seq, move, repository, from, to }, "the target moved outside the gate");
  }
}

/** A listener for the journal. Each process logs only what it wrote, so that replicas do not repeat each other. */
export const entryLogger =
  (log: Log) =>
  (entries: Entry[], own: boolean): void => {
    if (own) for (const entry of entries) logEntry(log, entry);
  };
