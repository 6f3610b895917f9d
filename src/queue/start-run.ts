import type { Oid } from "../change/types.ts";
import { attemptOf, type CheckFacts, judgeEvidence, nextOpening } from "../decide/evidence.ts";
import type { Authority } from "../decide/facts.ts";
import { nextRun } from "../decide/planner/plan.ts";
import type { Reading } from "../journal/shelves.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { absentFrom, memberOf, mirrorWith } from "../ledger/materialise.ts";
import { chainFor } from "./build.ts";
import type { Lineup, Waiting } from "./lineup.ts";
import { evidenceOn, queueChecks } from "./runs.ts";

/** A pass uses up no attempt, or a commit that has never failed could run out of them. A test of the tip has no limit. */
function attemptAt(facts: CheckFacts, tip: Oid): number {
  const outcome = judgeEvidence(facts);
  const [pass] = outcome.result === "passed" && facts.commit !== tip ? outcome.evidence : [];
  return pass ? attemptOf(pass) : nextOpening(facts).last;
}

/**
 * Asks the planner what to test, builds it and journals the run, if `isWelcome` takes its checks.
 * Returns whether there is anything new to look at. `reading` has read the runs, so two replicas never both start one.
 */
export async function startRun(
  ledger: Ledger,
  {
    repository,
    authority,
    lineup,
    reading,
  }: { repository: string; authority: Authority; lineup: Lineup; reading: Reading },
  isWelcome: (checks: string[]) => boolean,
): Promise<boolean> {
  const next = lineup.planned && nextRun(lineup.planned.line);
  if (!next || (next.checks.length > 0 && !isWelcome(next.checks))) return false;
  const [{ policy }, { tip }] = [authority, lineup];
  const changes = next.members.map((ticket) => lineup.waiting.get(ticket) as Waiting);
  const members = changes.map(({ file: { dossier } }) => memberOf(policy, dossier.proposal, dossier.change));
  const commits = [tip, ...members.map(({ change }) => change.candidate)];
  const mirror = await mirrorWith(ledger, repository, policy, commits);
  // The remote no longer has one of them. The promoter's next look will say which.
  if ((await absentFrom(mirror, commits)).size > 0) return false;

  const chain = await chainFor(mirror, policy, tip, changes, members);
  if ("setbacks" in chain) {
    await ledger.journal.append(chain.setbacks, [reading]);
    return true;
  }
  const commit = chain.steps.at(-1)?.commit ?? tip;
  const facts = {
    commit,
    base: tip,
    members: changes.map(({ evaluation }) => evaluation),
    evidence: await evidenceOn(reading, repository, [commit]),
  };
  const attempts = Object.fromEntries(
    queueChecks(authority, facts, next.checks).map((check) => [check.name, attemptAt(check, tip)]),
  );
  const steps = chain.steps.map(({ id, commit }, i) => ({ request_id: id, ticket: next.members[i] as string, commit }));
  await ledger.journal.append(
    [{ kind: "run", repository, onto: tip, style: policy.queue.style, steps, attempts }],
    [reading],
  );
  return true;
}
