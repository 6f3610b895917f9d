import type { Entry, EntryKind } from "../journal/entries.ts";
import type { Payload, Subject } from "../records/schemas.ts";
import { plural, short, some } from "../text.ts";
import type { Happening } from "../views/audit.ts";
import { isOverridden } from "./decision.ts";

const pair = ({ base_commit, candidate_commit }: Subject): string =>
  `${short(base_commit)}..${short(candidate_commit)}`;

const sentence = (...parts: (string | number | false | undefined)[]): string => parts.filter(Boolean).join(", ");

function aim(order: Payload<"control">): string {
  if ("job_id" in order) return `job ${order.job_id}`;
  if ("lost_head" in order) return `of ${short(order.lost_head)}`;
  if ("request_id" in order) return "requirement" in order ? order.requirement : order.request_id;
  if (order.action === "disable" || order.action === "enable") return order.identity ?? `every ${order.role}`;
  return ("repository" in order && order.repository) || "the whole gate";
}

const SUMMARIES: { [K in EntryKind]: (entry: Entry<K>) => string } = {
  proposal: ({ payload: p, builder, signer }) =>
    sentence(
      `${pair(p)} from ${p.source_ref}`,
      builder !== signer && `for ${builder}`,
      p.task_id && `under task ${p.task_id}`,
      p.reverts && `reverting ${p.reverts}`,
      ...(p.provenance?.runs ?? []).map(
        (run) => `made by ${[run.agent, run.model, run.run_id].filter(Boolean).join(" ")}`,
      ),
    ),
  verdict: ({ payload: p, objection }) =>
    sentence(
      `${p.review} ${objection ? "objects to" : p.verdict === "approved" ? "approves" : "did not finish"} ${pair(p)}`,
      p.findings.length &&
        `${plural(p.findings.length, "finding")} in ${some(new Set(p.findings.map(({ path }) => path)))}`,
      p.execution?.model_observed && `model ${p.execution.model_observed}`,
      p.packet && `packet ${short(p.packet)}`,
    ),
  evidence: ({ payload: p, failure }) =>
    sentence(
      `${p.check} ${failure ? "failed" : p.result} on ${short(p.commit)}`,
      (p.attempt ?? 1) > 1 && `attempt ${p.attempt}`,
      p.tests && plural(p.tests.total, "test"),
    ),
  approval: ({ payload: p }) => sentence(`${p.decision} ${pair(p)}`, p.comment),
  waiver: ({ payload: p }) => `waives ${short(p.record_id)} for ${pair(p)}: ${p.reason}`,
  override: ({ payload: p }) => `OVERRIDE of ${pair(p)}: ${p.reason}`,
  task: ({ payload: p }) => `${p.task_id} for ${p.builder}: ${p.goal}`,
  control: ({ payload: p }) => `${p.action} ${aim(p)}: ${p.reason}`,
  release: ({ payload: p }) => `${short(p.commit)} to ${p.environment}`,
  intent: ({ payload: p }) =>
    sentence(
      `${p.landing} of ${some(p.changes.map(({ request_id }) => request_id))}`,
      `under policy ${short(p.policy)} and keys ${short(p.keys)}`,
      p.changes.some(isOverridden) && "BY OVERRIDE",
    ),
  receipt: ({ payload: p }) =>
    sentence(
      `${p.target_ref} moved from ${short(p.from)} to ${short(p.to)}`,
      p.changes.some(({ overridden }) => overridden) && "BY OVERRIDE",
      p.changes.some(({ excused }) => excused) && "with an excused failure",
    ),
  move: ({ payload: p }) =>
    p.from === null
      ? `took over ${p.target_ref} at ${short(p.to)}`
      : `${p.move.toUpperCase()}: ${p.target_ref} went from ${short(p.from)} to ${short(p.to)} outside the gate`,
  denial: ({ record_kind, code, reason }) => `${record_kind} refused [${code}]: ${reason}`,
  policy: ({ by, digest, home_commit }) =>
    sentence(`the ${by} read ${short(digest)}`, home_commit && `at ${short(home_commit)}`),
  keys: ({ by, digest, identities }) => `the ${by} read ${short(digest)}: ${some(identities.map(({ name }) => name))}`,
  sighting: ({ sighting: { source, position, doubt } }) =>
    sentence(`source at ${source ? short(source) : "nothing"}`, `base ${position.base}`, doubt),
  trouble: ({ trouble }) => trouble?.reason ?? "the trouble has passed",
  abandonment: ({ intent, reason }) => `intent ${short(intent)} did not land: ${reason}`,
  run: ({ onto, steps }) => `testing ${plural(steps.length, "change")} on ${short(onto)}`,
  runs_retired: ({ runs }) => `${plural(runs.length, "run")} no longer needed`,
  clash: ({ paths }) => `conflicts with a change ahead of it in ${some(paths)}`,
  ejection: ({ check, commit }) => `put out of the queue: ${check} failed on ${short(commit)}`,
  lease: ({ job }) => `holds ${job.requirement} on ${short(job.commit)}`,
  lapse: ({ job, cause }) => `${job.requirement} on ${short(job.commit)} ${cause}`,
};

export const ENTRY_KINDS = Object.keys(SUMMARIES) as EntryKind[];

function identityOf(entry: Entry): string | null {
  if ("signer" in entry) return entry.signer;
  if ("holder" in entry) return entry.holder;
  return entry.kind === "denial" ? entry.identity : null;
}

export function happeningOf<K extends EntryKind>(of: Entry<K>): Happening {
  const entry = of as Entry;
  const about = "payload" in entry ? entry.payload : "job" in entry ? entry.job : entry;
  return {
    seq: entry.seq,
    at: entry.at,
    kind: entry.kind,
    identity: identityOf(entry),
    repository: ("repository" in about && about.repository) || null,
    request_id: ("request_id" in about && about.request_id) || null,
    summary: SUMMARIES[entry.kind as K](of),
    id: "jws" in entry ? entry.id : undefined,
    record: "signer" in entry ? entry.payload : undefined,
  };
}
