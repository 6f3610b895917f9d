import type { Oid } from "../change/types.ts";
import type { Evaluation } from "../decide/evaluate.ts";
import { attemptOf, type CheckFacts, type CheckOutcome, judgeEvidence, type Need } from "../decide/evidence.ts";
import type { Authority, Evidence } from "../decide/facts.ts";
import { type Run, testedCommit } from "../decide/planner/line.ts";
import { type Entry, ofKind } from "../journal/entries.ts";
import { register, topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import { checkRuleOf } from "../policy/naming.ts";

/** A run, with what its evidence says. */
export interface JudgedRun extends Run {
  entry: Entry<"run">;
  /** The jobs that would decide it. */
  needs: (Need & { check: string })[];
  failures: Evidence[];
}

export const evidenceOn = async (reader: Reader, repository: string, commits: Oid[]): Promise<Evidence[]> =>
  ofKind(await reader.topics(commits.map((commit) => topic.evidence(repository, commit))), "evidence");

/** For each of the checks that the policy still defines, the facts on a queue commit that adds `members` to `base`. */
export function queueChecks(
  authority: Authority,
  { commit, base, members, evidence }: { commit: Oid; base: Oid; members: Evaluation[]; evidence: Evidence[] },
  checks: Iterable<string>,
): CheckFacts[] {
  const shared = {
    authority,
    commit,
    evidence,
    authors: new Set(members.flatMap(({ authors }) => [...authors])),
    retries: members.flatMap(({ dossier }) => dossier.retries),
    base: commit === base || members.some(({ demands }) => demands.sensitive.size > 0) ? undefined : base,
  };
  return [...checks].flatMap((name) => {
    const rule = checkRuleOf(authority.policy, name);
    return rule ? { ...shared, name, rule } : [];
  });
}

export const checksOf = (members: Evaluation[]): string[] =>
  [...new Set(members.flatMap(({ checks }) => checks))].sort();

function outcomeOf(facts: CheckFacts, attempt: number, isOfTip: boolean): CheckOutcome {
  const evidence = facts.evidence.filter((run) => run.payload.commit !== facts.commit || attemptOf(run) >= attempt);
  const unlimited = judgeEvidence({ ...facts, evidence, retries: [], anyAttempt: true });
  if (unlimited.result === "missing") return { result: "missing", need: { commit: facts.commit, attempt } };
  if (isOfTip) {
    // Where the policy tolerates the target's own failing tests, they do not make it red.
    const tolerated =
      facts.rule.allow_base_failures && unlimited.evidence.every(({ payload }) => payload.failed_tests?.length);
    return tolerated ? { result: "passed", evidence: [], flaky: false, excused: true } : unlimited;
  }
  const outcome = judgeEvidence({ ...facts, evidence });
  // It was answered, but at an attempt that cannot pass.
  return outcome.result === "missing" ? { result: "failed", evidence: [], attempt } : outcome;
}

function judge(run: Run & Pick<JudgedRun, "entry">, checks: CheckFacts[]): JudgedRun {
  const judged: JudgedRun = { ...run, failed: [], needs: [], failures: [] };
  for (const facts of checks) {
    const outcome = outcomeOf(facts, run.entry.attempts[facts.name] ?? 1, run.steps.length === 0);
    if ("need" in outcome && outcome.need) judged.needs.push({ ...outcome.need, check: facts.name });
    else if (outcome.result === "failed" || outcome.result === "lost") {
      judged.failed.push(facts.name);
      judged.failures.push(...outcome.evidence);
    }
  }
  return { ...judged, outcome: judged.failed.length ? "failed" : judged.needs.length ? "running" : "passed" };
}

export const runEntries = async (reader: Reader, repository: string): Promise<Entry<"run">[]> =>
  ofKind((await reader.register(register.runs(repository))).values(), "run").sort((a, b) => a.seq - b.seq);

/** The runs that still mean something under this policy. `ready` has the waiting changes by ticket. */
export async function judgeRuns(
  reader: Reader,
  {
    repository,
    authority,
    tip,
    ready,
  }: { repository: string; authority: Authority; tip: Oid; ready: Map<string, Evaluation> },
): Promise<JudgedRun[]> {
  const runs = (await runEntries(reader, repository)).map((entry): Run & Pick<JudgedRun, "entry"> => {
    const steps = entry.steps.map(({ ticket, commit }) => ({ id: ticket, commit }));
    return {
      entry,
      id: String(entry.seq),
      onto: entry.onto,
      steps,
      checks: Object.keys(entry.attempts),
      outcome: "running",
      failed: [],
    };
  });
  const commits = runs.map(testedCommit);
  const all = await evidenceOn(reader, repository, [tip, ...commits, ...runs.map(({ onto }) => onto)]);
  return runs.flatMap((run, i) => {
    const [commit, members] = [testedCommit(run), run.steps.flatMap(({ id }) => ready.get(id) ?? [])];
    if (
      run.entry.style !== authority.policy.queue.style ||
      checksOf(members).some((check) => !run.checks.includes(check))
    ) {
      return [];
    }
    const base = run.steps.some((step) => step.commit === tip) ? tip : run.onto;
    // Each result answers one run only: the latest of its commit at the time.
    const until = runs[commits.indexOf(commit, i + 1)]?.entry.seq ?? Infinity;
    const evidence = all.filter(({ payload, seq }) =>
      payload.commit === commit ? run.entry.seq < seq && seq < until : payload.commit === base,
    );
    const judged = judge(run, queueChecks(authority, { commit, base, members, evidence }, run.checks));
    return judged.outcome === "running" && until !== Infinity ? [] : judged;
  });
}
