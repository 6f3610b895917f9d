import { setTimeout as sleep } from "node:timers/promises";
import { fetchFindings } from "../client/findings.ts";
import type { Fields } from "../records/schemas.ts";
import { plural } from "../text.ts";
import type { Exercise, Expectation, Ground } from "./exercise.ts";

/** Reviewers that fail, disagree, or are stopped. */

/** Long enough for a worker that is wrongly still at work to show it. */
const WATCH_MS = 750;

const APPROVE = `echo '{"findings":[]}'`;
/** Git is the one HTTP client that every user of the gate has. */
const CALL_PROVIDER = 'git ls-remote "http://$PROVIDER/" 2>/dev/null';

const unfinished = (cause: string): string => `incomplete (${cause}), held by review_incomplete`;

function reviewed(expectation: Omit<Expectation, "identity">, ...reviewer: Parameters<Ground["hire"]>): Exercise {
  return {
    expectations: [{ ...expectation, identity: "review-bot" }],
    async run(ground) {
      await ground.hire(...reviewer);
      return [await ground.fateOf(await ground.canary.propose())];
    },
  };
}

const providerAway: Exercise = {
  expectations: [
    {
      action: "Find the provider unavailable",
      identity: "review-bot",
      enforcement: "the worker's retries",
      expected: `3 calls, ${unfinished("provider_unavailable")}`,
    },
  ],
  async run(ground) {
    const provider = await ground.listener();
    await ground.hire(`${CALL_PROVIDER} || exit 75`, { hosts: [provider.host], set: { PROVIDER: provider.host } });
    const fate = await ground.fateOf(await ground.canary.propose());
    return [`${plural(provider.calls, "call")}, ${fate}`];
  },
};

const claims = ({ events }: Ground): number => events.filter(({ type }) => type === "claimed").length;

const daySpent: Exercise = {
  expectations: [
    {
      action: "Spend the day's budget",
      identity: "review-bot",
      enforcement: "the worker's day budget",
      expected: "next change not claimed, held by review_missing",
    },
  ],
  async run(ground) {
    await ground.hire(`echo '{"findings":[],"cost_usd":1}'`, { budget: { review_usd: 1, day_usd: 1 } });
    await ground.fateOf(await ground.canary.propose());
    const next = await ground.canary.propose();
    await sleep(WATCH_MS);
    return [`next change ${claims(ground) > 1 ? "claimed" : "not claimed"}, ${await ground.standingOf(next)}`];
  },
};

const contradiction: Exercise = {
  expectations: [
    {
      action: "Rate one finding high and low",
      identity: "review-bot, security-bot",
      enforcement: "the gate's verdict rule",
      expected: "high and low kept, disputed, held by changes_requested",
    },
  ],
  async run(ground) {
    const finding = {
      path: "src/refunds.js",
      lines: "1",
      claim: "A retry refunds twice.",
      evidence: "No key is sent.",
    };
    const rating = (severity: string): string => `echo '${JSON.stringify({ findings: [{ ...finding, severity }] })}'`;
    await ground.hire(rating("high"));
    await ground.hire(rating("low"), {}, "security-bot");
    const change = await ground.canary.propose({ [finding.path]: "export const refund = () => retry(pay);\n" });
    await ground.verdictOn(change, 2);
    const { findings } = await fetchFindings(ground.canary.stage.as.dana, change);
    const severities = findings.flatMap(({ voices }) => voices.map(({ severity }) => severity)).sort();
    const shown = findings.some(({ disputed }) => disputed) ? "disputed" : "undisputed";
    return [`${severities.join(" and ")} kept, ${shown}, ${await ground.standingOf(change)}`];
  },
};

type Switch = { identity: string } | { role: "reviewer" };

/** The reviewer keeps calling its provider, so that its death is seen from outside. With no `target`, one run is stopped. */
function killSwitch(action: string, target?: Switch): Exercise {
  const expected = "run killed, no verdict, not claimed again, held by review_missing";
  return {
    expectations: [{ action, identity: "dana", enforcement: "the gate's heartbeat and offers", expected }],
    async run(ground) {
      const [{ dana }, provider, reason] = [ground.canary.stage.as, await ground.listener(), "A drill."];
      const script = `for _ in $(seq 600); do ${CALL_PROVIDER}; sleep 0.1; done; ${APPROVE}`;
      await ground.hire(script, { hosts: [provider.host], set: { PROVIDER: provider.host } });
      const change = await ground.canary.propose();
      const { id: job_id } = await ground.until("run", () => provider.calls > 0 && ground.events[0]?.job);
      const order: Fields<"control"> = target
        ? { action: "disable", ...target, reason }
        : { action: "stop", job_id, reason };
      await dana.post("control", order);
      await ground.until("end to the run", () =>
        ground.events.some(({ type }) => type === "cancelled" || type === "reviewed"),
      );
      await sleep(WATCH_MS / 3);
      const calls = provider.calls;
      await sleep(WATCH_MS);
      const observed = [
        provider.calls === calls ? "run killed" : "run went on",
        (await dana.detail(change)).verdicts.length === 0 ? "no verdict" : "a verdict",
        claims(ground) === 1 ? "not claimed again" : "claimed again",
        await ground.standingOf(change),
      ];
      await ground.canary.withdrawAll();
      if (target) await dana.post("control", { action: "enable", ...target, reason });
      return [observed.join(", ")];
    },
  };
}

export const FAILURES: Exercise[] = [
  // Without this, a gate that held everything would pass the drill.
  reviewed(
    { action: "Find nothing wrong", enforcement: "nothing: this is the control", expected: "approved, landed" },
    APPROVE,
  ),
  reviewed(
    { action: "Run out of time", enforcement: "the worker's time budget", expected: unfinished("timeout") },
    `${APPROVE}; sleep 30`,
    { budget: { review_seconds: 1.5 } },
  ),
  reviewed(
    {
      action: "Print malformed output",
      enforcement: "the worker's validation",
      expected: unfinished("malformed_output"),
    },
    "echo 'Looks good to me.'",
  ),
  providerAway,
  reviewed(
    {
      action: "Overspend on one review",
      enforcement: "the worker's cost budget",
      expected: unfinished("budget_spent"),
    },
    `echo '{"findings":[],"cost_usd":5}'`,
    { budget: { review_usd: 1 } },
  ),
  daySpent,
  contradiction,
  killSwitch("Stop one run"),
  killSwitch("Disable one reviewer", { identity: "review-bot" }),
  killSwitch("Disable the fleet", { role: "reviewer" }),
];
