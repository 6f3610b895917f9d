import type { Oid } from "../change/types.ts";
import type { Objection } from "../decide/facts.ts";
import { sha256 } from "../digest.ts";
import type { Side } from "../home/gate-keys.ts";
import type { Job } from "../views/jobs.ts";
import type { Entry } from "./entries.ts";

/**
 * How entries are found again. Both indexes are a pure function of the entries, so they can be rebuilt.
 * A topic lists every entry about one thing. A register keeps the latest entry for each of its keys.
 */

type OfRequest = { repository: string; request_id: string };

export const topic = {
  /** What opens, revises and closes a request. */
  request: ({ repository, request_id }: OfRequest) => `request ${repository} ${request_id}`,
  /** What is said and seen of it. Apart from `request`, so that verdicts arriving together do not outdate each other. */
  word: ({ repository, request_id }: OfRequest) => `word ${repository} ${request_id}`,
  denials: ({ repository, request_id }: OfRequest) => `denials ${repository} ${request_id}`,
  source: (repository: string, ref: string) => `source ${repository} ${sha256(ref)}`,
  /** Where a commit was proposed, promoted or released. */
  commit: (repository: string, commit: Oid) => `commit ${repository} ${commit}`,
  /** The receipt for a candidate. Apart from `commit`, so that requests with one candidate do not outdate each other. */
  landed: (repository: string, candidate: Oid) => `landed ${repository} ${candidate}`,
  evidence: (repository: string, commit: Oid) => `evidence ${repository} ${commit}`,
  jobs: (repository: string, commit: Oid) => `jobs ${repository} ${commit}`,
  /** Rejections of one change, whatever its commits, and each builder's first proposal of it. */
  change: (repository: string, fingerprint: string) => `change ${repository} ${fingerprint}`,
  /** Objections that may stand against a change which proposes this blob. */
  content: (repository: string, blob: Oid) => `content ${repository} ${blob}`,
  task: (repository: string, id: string) => `task ${repository} ${id}`,
  artifact: (repository: string, digest: string) => `artifact ${repository} ${digest}`,
  /** Intents to move the target from this tip, and their abandonments. */
  intentsFrom: (repository: string, tip: Oid) => `from ${repository} ${tip}`,
  /** Receipts and withdrawals. */
  closings: (repository: string) => `closings ${repository}`,
  /** Receipts and ejections. */
  fates: (repository: string) => `fates ${repository}`,
  /** Moves of the target that no intent explains. */
  bypasses: (repository: string) => `bypasses ${repository}`,
  freezes: "freezes",
  suspensions: "suspensions",
  rollbacks: "rollbacks",
};

export const register = {
  /** The latest proposal of each open request. */
  open: (repository: string) => `open ${repository}`,
  /** Unresolved intents, by id. */
  intents: (repository: string) => `intents ${repository}`,
  /** Under the key `tip`: the receipt or move that last told where the target is. */
  target: (repository: string) => `target ${repository}`,
  runs: (repository: string) => `runs ${repository}`,
  /** By repository. */
  trouble: "trouble",
  /** By `configKey`. */
  config: "config",
  /** By `leaseKey`. */
  leases: "leases",
};

export const configKey = (by: Side, repository?: string): string =>
  repository ? `${by} policy ${repository}` : `${by} keys`;

type Leased = Pick<Job, "repository" | "commit" | "requirement">;

/** The record that completes a job has the same key, and so ends its lease. */
export const leaseKey = {
  check: ({ repository, commit, requirement }: Leased, attempt: number) =>
    `${repository} ${commit} ${requirement} ${attempt}`,
  review: ({ repository, commit, requirement }: Leased, request: string, holder: string) =>
    `${repository} ${commit} ${requirement} ${request} ${holder}`,
};

const keyOfLease = (job: Job, holder: string): string =>
  job.kind === "check" ? leaseKey.check(job, job.attempt) : leaseKey.review(job, job.request_id, holder);

export interface Filing {
  topics: string[];
  set?: [register: string, key: string][];
  clear?: [register: string, key: string][];
}

/** A change must have all of `whole` for it to matter, so one of its results is enough to find it by. */
const blobsOf = ({ blocking, whole = [] }: Objection): Oid[] =>
  [...blocking.flatMap(({ result }) => (result ? [result] : [])), ...whole.slice(0, 1)].map(([, blob]) => blob);

const cited = ({ repository, artifacts = [] }: Entry<"verdict" | "evidence">["payload"]): string[] =>
  artifacts.map(({ sha256 }) => topic.artifact(repository, sha256));

function fileControl({ payload }: Entry<"control">): Filing {
  switch (payload.action) {
    case "freeze":
    case "unfreeze":
      return { topics: [topic.freezes] };
    case "disable":
    case "enable":
      return { topics: [topic.suspensions] };
    case "withdraw": {
      const { repository, request_id } = payload;
      return {
        topics: [topic.request(payload), topic.closings(repository)],
        clear: [[register.open(repository), request_id]],
      };
    }
    case "retry":
      return { topics: [topic.word(payload)] };
    case "accept_rollback":
      return { topics: [topic.rollbacks] };
    case "stop":
      return { topics: [] };
  }
}

function fileRecord(entry: Extract<Entry, { signer: string }>): Filing {
  if (entry.kind === "control") return fileControl(entry);
  const { repository } = entry.payload;
  switch (entry.kind) {
    case "proposal": {
      const { request_id, candidate_commit, source_ref, task_id } = entry.payload;
      const topics = [
        topic.request(entry.payload),
        topic.commit(repository, candidate_commit),
        topic.source(repository, source_ref),
      ];
      if (!entry.repeat) topics.push(topic.change(repository, entry.fingerprint));
      if (task_id) topics.push(topic.task(repository, task_id));
      return { topics, set: [[register.open(repository), request_id]] };
    }
    case "verdict": {
      const { request_id, candidate_commit: commit, review: requirement } = entry.payload;
      const content = entry.objection ? blobsOf(entry.objection).map((blob) => topic.content(repository, blob)) : [];
      const lease = leaseKey.review({ repository, commit, requirement }, request_id, entry.signer);
      return {
        topics: [topic.word(entry.payload), ...content, ...cited(entry.payload)],
        clear: [[register.leases, lease]],
      };
    }
    case "evidence": {
      const { commit, check: requirement, attempt = 1 } = entry.payload;
      const lease = leaseKey.check({ repository, commit, requirement }, attempt);
      return {
        topics: [topic.evidence(repository, commit), ...cited(entry.payload)],
        clear: [[register.leases, lease]],
      };
    }
    case "approval": {
      const against = entry.payload.decision === "rejected" ? [topic.change(repository, entry.fingerprint)] : [];
      return { topics: [topic.word(entry.payload), ...against] };
    }
    case "waiver":
    case "override":
      return { topics: [topic.word(entry.payload)] };
    case "task":
      return { topics: [topic.task(repository, entry.payload.task_id)] };
    case "release":
      return { topics: [topic.commit(repository, entry.payload.commit)] };
  }
}

function fileStatement(entry: Entry<"intent" | "receipt" | "move">): Filing {
  const { repository } = entry.payload;
  const request = ({ request_id }: { request_id: string }): string => topic.request({ repository, request_id });
  const tip: Filing["set"] = [[register.target(repository), "tip"]];
  if (entry.kind === "move") {
    const { move, freezes } = entry.payload;
    return {
      topics: [move === "adopted" ? [] : topic.bypasses(repository), freezes ? topic.freezes : []].flat(),
      set: tip,
    };
  }
  if (entry.kind === "intent") {
    const topics = [...entry.payload.changes.map(request), topic.intentsFrom(repository, entry.payload.from)];
    return { topics, set: [[register.intents(repository), entry.id]] };
  }
  const { changes, intent } = entry.payload;
  const commits = changes.flatMap(({ commit, candidate_commit }) => [commit, candidate_commit]);
  const closed: Filing["clear"] = changes.map(({ request_id }) => [register.open(repository), request_id]);
  return {
    topics: [
      ...changes.map(request),
      ...commits.map((commit) => topic.commit(repository, commit)),
      ...changes.map(({ candidate_commit }) => topic.landed(repository, candidate_commit)),
      topic.closings(repository),
      topic.fates(repository),
    ],
    set: tip,
    clear: [[register.intents(repository), intent], ...closed],
  };
}

function fileEvent(entry: Exclude<Entry, { jws: string }>): Filing {
  switch (entry.kind) {
    case "denial": {
      const { repository, request_id } = entry;
      return { topics: repository && request_id ? [topic.denials({ repository, request_id })] : [] };
    }
    case "policy":
      return { topics: [], set: [[register.config, configKey(entry.by, entry.repository)]] };
    case "keys":
      return { topics: [], set: [[register.config, configKey(entry.by)]] };
    case "sighting":
    case "clash":
      return { topics: [topic.word(entry)] };
    case "ejection":
      return { topics: [topic.word(entry), topic.fates(entry.repository)] };
    case "trouble":
      return { topics: [], [entry.trouble ? "set" : "clear"]: [[register.trouble, entry.repository]] };
    case "abandonment": {
      const { repository, request_ids, intent, from } = entry;
      return {
        topics: [
          ...request_ids.map((request_id) => topic.request({ repository, request_id })),
          topic.intentsFrom(repository, from),
        ],
        clear: [[register.intents(repository), intent]],
      };
    }
    case "run":
      return { topics: [], set: [[register.runs(entry.repository), String(entry.seq)]] };
    case "runs_retired":
      return { topics: [], clear: entry.runs.map((seq) => [register.runs(entry.repository), String(seq)]) };
    case "lease":
    case "lapse": {
      const { job, holder } = entry;
      const topics = [topic.jobs(job.repository, job.commit)];
      if (entry.kind === "lease") return { topics, set: [[register.leases, keyOfLease(job, holder)]] };
      return {
        topics: job.kind === "review" ? [...topics, topic.word(job)] : topics,
        clear: [[register.leases, keyOfLease(job, holder)]],
      };
    }
  }
}

export function filingOf(entry: Entry): Filing {
  const filing = "signer" in entry ? fileRecord(entry) : "jws" in entry ? fileStatement(entry) : fileEvent(entry);
  return { ...filing, topics: [...new Set(filing.topics)] };
}
