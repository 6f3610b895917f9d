import { setImmediate as nextTurn } from "node:timers/promises";
import { evaluate } from "../decide/evaluate.ts";
import type { Authority } from "../decide/facts.ts";
import { GateError } from "../errors.ts";
import type { Entry } from "../journal/entries.ts";
import type { IntendedChange, Intent } from "../records/statements.ts";
import { some } from "../text.ts";
import type { Exposed, Exposure } from "../views/audit.ts";
import { asIntended, dossierFor, judgeQueueCommit, obstacleIn, queueEvidenceFor } from "./decision.ts";
import { authorityOf, InForce, type Rules } from "./in-force.ts";
import { ofKinds, oldestFirst, type Past, readerBefore } from "./past.ts";
import { isWithin, type Period } from "./period.ts";

export interface ExposureQuery extends Period {
  identity: string;
  limit: number;
}

/** An intent that cites the identity, with the records that it cites for each change. */
interface Reliance {
  intent: Entry<"intent">;
  rules: Rules;
  records: Map<IntendedChange, Exposed["records"]>;
}

function citedIn(intent: Intent, kinds: ReadonlyMap<string, string>): Reliance["records"] {
  const own = (ids: string[]): Exposed["records"] =>
    ids.flatMap((id) => (kinds.has(id) ? { id, kind: kinds.get(id) as string } : []));
  const cited = intent.changes.map((change) => [change, own([...change.records, ...intent.records])] as const);
  return new Map(cited.filter(([, records]) => records.length > 0));
}

/** Each landing that relied on the identity, in order. */
async function* reliances(past: Past, { identity, ...period }: ExposureQuery): AsyncGenerator<Reliance> {
  const [inForce, kinds] = [new InForce(), new Map<string, string>()];
  const pending = new Map<string, Reliance>();
  const [isNeeded, name] = [ofKinds("policy", "keys", "intent", "receipt"), JSON.stringify(identity)];
  let isKnown = false;
  for await (const entry of oldestFirst(past, (line) => isNeeded(line) || line.includes(name))) {
    if (entry.kind === "policy" || entry.kind === "keys") inForce.note(entry);
    if (entry.kind === "keys") isKnown ||= entry.identities.some((each) => each.name === identity);
    if ("signer" in entry && (entry.signer === identity || ("builder" in entry && entry.builder === identity)))
      kinds.set(entry.id, entry.kind);
    if (entry.kind === "intent") {
      const records = citedIn(entry.payload, kinds);
      if (records.size > 0) pending.set(entry.id, { intent: entry, rules: inForce.rulesFor(entry.payload), records });
    }
    if (entry.kind !== "receipt") continue;
    const landed = pending.get(entry.payload.intent);
    pending.delete(entry.payload.intent);
    if (landed && isWithin(period, entry)) yield landed;
  }
  // A misspelt name must not read as "nothing was exposed".
  if (!isKnown)
    throw new GateError("not_found", `There has never been an identity ${identity}.`, "Check its name in keys/");
}

/** Decides a landing again, as if the identity had been disabled. */
async function judgeWithout(
  past: Past,
  identity: string,
  { intent: entry, rules, records }: Reliance,
): Promise<Exposed[]> {
  const [reader, intent] = [readerBefore(past, entry.seq), entry.payload];
  const { identities, roles } = (await authorityOf(rules, reader)).suspended;
  const authority: Authority = { ...rules, suspended: { identities: new Set([...identities, identity]), roles } };
  const members = [];
  for (const intended of intent.changes) {
    const dossier = await dossierFor(reader, intent, intended);
    const base = dossier.change.base === intent.from ? "tip" : "behind";
    members.push({ intended, evaluation: evaluate(authority, asIntended(dossier, intended, dossier.change, base)) });
    await nextTurn();
  }
  const evaluations = members.map(({ evaluation }) => evaluation);
  const { unpassed } = judgeQueueCommit(authority, intent, evaluations, await queueEvidenceFor(reader, intent));

  return members.flatMap(({ intended, evaluation }) => {
    const [cited, { request_id, commit }] = [records.get(intended), intended];
    if (!cited) return [];
    const lacking = unpassed.filter((check) => evaluation.checks.includes(check));
    const without = obstacleIn(evaluation) ?? (lacking.length ? `The queue commit would lack ${some(lacking)}.` : null);
    const { title } = evaluation.dossier.proposal.payload;
    return { at: entry.at, repository: intent.repository, request_id, title, commit, records: cited, without };
  });
}

/** What landed on an identity's word, and which of that would not have landed without it. */
export async function exposureOf(past: Past, query: ExposureQuery): Promise<Exposure> {
  const { identity, limit } = query;
  const latest: Reliance[] = [];
  let total = 0;
  for await (const reliance of reliances(past, query)) {
    total += reliance.records.size;
    if (latest.push(reliance) > limit) latest.shift();
  }
  let changes: Exposed[] = [];
  for (const reliance of latest.reverse()) {
    if (changes.length >= limit) break;
    changes = [...(await judgeWithout(past, identity, reliance)), ...changes];
  }
  return { identity, total, changes: changes.slice(-limit) };
}
