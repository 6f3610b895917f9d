import { Gauge, Registry } from "prom-client";
import { outlookOf } from "../decide/evaluate.ts";
import { leasesOf } from "../jobs/leases.ts";
import { topic } from "../journal/filing.ts";
import type { RequestFile } from "../ledger/board.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { allScenes, type Scene } from "../reads/viewer.ts";

const STAGES = ["builder", "runner", "reviewer", "approver", "operator", "queue"] as const;
const TROUBLES = [
  "remote_unavailable",
  "push_refused",
  "config_invalid",
  "frozen",
  "storage_unavailable",
  "internal_error",
] as const;

/** Whom a request waits for, on its own account. A freeze does not take it out of the queue. */
function stagesOf({ authority }: Scene, file: RequestFile): (typeof STAGES)[number][] {
  if (file.history.intent) return ["queue"];
  const { state, waiting_on } = outlookOf(file.under(authority).conditions);
  return state === "queued" ? ["queue"] : STAGES.filter((stage) => waiting_on.some((role) => role === stage));
}

function lastWordOn({ history, dossier: { evidence, verdicts, approvals, waivers } }: RequestFile): number {
  const records = [history.proposal, ...evidence, ...verdicts, ...approvals, ...waivers];
  return records.reduce((latest, { at }) => Math.max(latest, Date.parse(at)), 0);
}

/** How things stand, read from the journal's indexes: a restart loses nothing, and the cost follows the open requests. */
export async function readGauges(ledger: Ledger): Promise<Registry> {
  const { journal, board, configs } = ledger;
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labels: string[]): Gauge =>
    new Gauge({ name, help, labelNames: ["repository", ...labels], registers: [registry] });
  const depth = gauge("gate_queue_depth", "Changes that have passed every condition and not yet landed.");
  const waiting = gauge("gate_waiting_requests", "Open requests, by whom they wait for.", "stage");
  const oldest = gauge("gate_longest_wait_seconds", "The longest that one has waited since its last record.", "stage");
  const held = gauge("gate_jobs_held", "Jobs that workers hold.", "kind");
  const frozen = gauge("gate_frozen", "1 while the repository is frozen.");
  const invalid = gauge("gate_policy_invalid", "1 while its policy file is invalid.");
  const trouble = gauge("gate_promoter_trouble", "1 while this keeps the promoter from landing.", "code");
  const bypass = gauge("gate_last_bypass_timestamp_seconds", "When the target last moved outside the gate, or 0.");

  await journal.catchUp();
  const [config, leases] = [await configs.current(), await leasesOf(ledger)];
  // A policy that has never been valid has no scene.
  for (const repository of config.invalid.keys()) invalid.set({ repository }, 1);
  for (const scene of await allScenes({ ledger, config })) {
    const { repository } = scene;
    const open = (await board.open(repository)).map((file) => ({
      stages: stagesOf(scene, file),
      at: lastWordOn(file),
    }));
    const now = Date.now();
    for (const stage of STAGES) {
      const here = open.filter(({ stages }) => stages.includes(stage));
      if (stage === "queue") depth.set({ repository }, here.length);
      else waiting.set({ repository, stage }, here.length);
      oldest.set({ repository, stage }, here.reduce((longest, { at }) => Math.max(longest, now - at), 0) / 1000);
    }
    for (const kind of ["check", "review"])
      held.set(
        { repository, kind },
        leases.filter(({ job }) => job.repository === repository && job.kind === kind).length,
      );
    frozen.set({ repository }, scene.freezer ? 1 : 0);
    invalid.set({ repository }, scene.invalid ? 1 : 0);
    for (const code of TROUBLES) trouble.set({ repository, code }, 0);
    for (const { code } of scene.troubles) trouble.set({ repository, code }, 1);
    const [move] = await journal.latest(topic.bypasses(repository), 1);
    bypass.set({ repository }, move ? Date.parse(move.at) / 1000 : 0);
  }
  return registry;
}
