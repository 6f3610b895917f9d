import { owesReview } from "../decide/blindness.ts";
import { stepsAfter, testedCommit } from "../decide/planner/line.ts";
import { explain } from "../decide/planner/plan.ts";
import { leasesOf } from "../jobs/leases.ts";
import type { Workloads } from "../jobs/workload.ts";
import { knownTip } from "../ledger/situation.ts";
import type { Waiting } from "../queue/lineup.ts";
import { some } from "../text.ts";
import type { Queue } from "../views/jobs.ts";
import { type Viewer, viewRepository } from "./viewer.ts";

export async function queueOf(viewer: Viewer, workloads: Workloads, repository: string): Promise<Queue> {
  const { ledger, config, identity } = viewer;
  const scene = await viewRepository(viewer, repository);
  const { lineup, running = [] } = (await workloads.of(config, repository)) ?? {};
  const leases = (await leasesOf(ledger)).filter(({ job }) => job.repository === repository);
  const [hold] = [...scene.holds, ...scene.troubles];
  const reasons = lineup?.planned && explain(lineup.planned.line);
  const why = (change: Waiting & { ahead?: Waiting }): string => {
    if (change.ahead) {
      return `conflicts with ${change.ahead.file.id} (${some(change.file.dossier.clash?.paths ?? []) || "shared commits"}), and waits for its fate`;
    }
    return hold?.reason ?? reasons?.get(change.ticket) ?? "about to land";
  };
  // That a change is in line tells a reviewer what the others said.
  const line = [...(lineup?.waiting.values() ?? []), ...(lineup?.clashing ?? [])].filter(
    ({ evaluation }) => !owesReview(evaluation, identity),
  );
  const visible = new Map(line.map(({ ticket, file }) => [ticket, file.id]));
  return {
    tip: (await knownTip(ledger.journal.reading(), repository)) ?? null,
    target_red: lineup?.planned?.settlement.targetRed?.failed ?? [],
    line: line
      .sort((a, b) => a.since - b.since)
      .map((change) => {
        const { builder, payload } = change.file.history.proposal;
        return { request_id: payload.request_id, title: payload.title, builder, why: why(change) };
      }),
    running: running.map((run) => ({
      commit: testedCommit(run),
      requests: stepsAfter(run, lineup?.tip ?? run.onto).flatMap(({ id }) => visible.get(id) ?? []),
      checks: run.checks,
      runners: leases
        .filter(({ job }) => job.kind === "check" && job.commit === testedCommit(run))
        .map(({ holder }) => holder),
      started_at: run.entry.at,
    })),
    jobs: leases.map(({ job: { id, kind, requirement, commit }, holder }) => ({
      id,
      kind,
      requirement,
      commit,
      holder,
    })),
  };
}
