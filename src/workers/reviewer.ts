import { join } from "node:path";
import type { GateClient } from "../client/client.ts";
import { criteriaFor, recordedFacts } from "../client/packet.ts";
import { GateError } from "../errors.ts";
import { KeptClones } from "../git/checkout.ts";
import type { Fields } from "../records/schemas.ts";
import { subjectOf } from "../records/subject.ts";
import type { Packet } from "../review/packet.ts";
import type { ReviewerSettings } from "../review/settings.ts";
import { verdictFields } from "../review/verdict.ts";
import type { Sandbox } from "../sandbox/types.ts";
import type { ReviewJob } from "../views/jobs.ts";
import { startWorker, type Worker } from "./jobs.ts";
import { deliver, persist } from "./jobs-retry.ts";
import { handicapOf } from "./review/codex.ts";
import { conduct, outcomeOf } from "./review/conduct.ts";
import type { Desk } from "./review/desk.ts";
import { Desks } from "./review/desks.ts";
import type { ReviewerEvent } from "./review/events.ts";
import { Pace } from "./review/pace.ts";
import { prepare } from "./review/prepare.ts";
import { type Program, programOf } from "./review/program.ts";
import { lastingStop } from "./review/repeat.ts";
import { OUTPUT_FILE, PACKET_FILE, type Stop } from "./review/report.ts";
import { Spending } from "./review/spending.ts";

export interface ReviewerOptions {
  client: GateClient;
  settings: ReviewerSettings;
  /** `await openSandbox()`, or `noSandbox`. */
  sandbox: Sandbox;
  /** This reviewer's own folder, for its clones, its snapshots and the day's spending. */
  dir: string;
  /** Secrets to hide even if they lie among the system's programs: the reviewer's key, the gate's home. */
  hide: string[];
  parallel?: number;
  onEvent(event: ReviewerEvent): void;
}

interface Reviewer {
  name: string;
  client: GateClient;
  program: Program;
  clones: KeptClones;
  spending: Spending;
  pace: Pace;
}

type Judgement = Omit<Fields<"verdict">, keyof ReviewJob | "review">;

/** No reviewer could make a packet of these. Any other trouble is this worker's, and costs the change nothing. */
function noPacket(error: unknown): Stop {
  if (error instanceof GateError && ["too_large", "object_invalid", "not_found"].includes(error.code))
    return { cause: "no_packet", detail: `${error.message} ${error.remedy}` };
  throw error;
}

/** The verdict for a review whose command never ran. */
function unfinished({ program, pace }: Reviewer, stop: Stop): Judgement {
  pace.stepAside();
  const { execution } = outcomeOf(program, { answer: { findings: [] }, cost: 0, stop, output: "" }, 0);
  return { verdict: "incomplete", findings: [], execution };
}

async function review(reviewer: Reviewer, desk: Desk, packet: Packet, signal: AbortSignal): Promise<Judgement> {
  const { client, program, spending, pace } = reviewer;
  const settle = spending.reserve();
  const { answer, execution, stop, output } = await conduct(program, desk, packet, signal);
  if (execution.cost_usd !== undefined) settle(execution.cost_usd);
  pace.note(stop);
  const artifacts = await Promise.all(
    Object.entries({ [PACKET_FILE]: packet.text, [OUTPUT_FILE]: output }).map(async ([name, text]) => {
      return { name, sha256: await persist(() => client.uploadArtifact(Buffer.from(text)), signal) };
    }),
  );
  return { ...verdictFields(packet, answer), execution, artifacts };
}

async function judge(reviewer: Reviewer, desk: Desk, job: ReviewJob, signal: AbortSignal): Promise<Judgement> {
  const { name, client, clones } = reviewer;
  const [source, detail, criteria] = await Promise.all([
    clones.holding(job, signal),
    client.detail(job),
    criteriaFor(client, job.repository),
  ]);
  const facts = { ...recordedFacts(detail, job, name), criteria };
  const prepared =
    lastingStop(detail, job, name) ?? (await prepare(desk, { source, commits: job, facts }, signal).catch(noPacket));
  return "cause" in prepared ? unfinished(reviewer, prepared) : review(reviewer, desk, prepared, signal);
}

/** Claims review jobs, puts each one's packet to a command in the sandbox, and signs the verdict that follows. */
export async function startReviewer(options: ReviewerOptions): Promise<Worker> {
  const { client, settings, sandbox, dir, hide, parallel = 1, onEvent } = options;
  const program = programOf(settings);
  const { name, roles } = await client.me();
  if (!roles.includes("reviewer")) {
    throw new GateError("not_permitted", `${name} is not a reviewer.`, "Set GATE_KEY to a reviewer's key.");
  }
  const handicap = handicapOf(settings, sandbox);
  if (handicap) onEvent({ type: "warning", message: handicap });
  const desks = new Desks(join(dir, "desks"), { sandbox, program, hide: [dir, ...hide] }, parallel);
  await desks.clearAbandoned();
  const spending = new Spending(join(dir, "spending"), settings.budget);
  const pace = new Pace(spending, settings.retry_seconds, () => onEvent({ type: "out_of_budget" }));
  const reviewer = { name, client, program, clones: new KeptClones(join(dir, "clones"), client), spending, pace };

  const work = (job: ReviewJob, signal: AbortSignal): Promise<void> =>
    desks.lend(job.repository, async (desk) => {
      const verdict = { ...subjectOf(job), review: job.requirement, ...(await judge(reviewer, desk, job, signal)) };
      await deliver(client, "verdict", verdict, signal);
      onEvent({ type: "reviewed", job, verdict });
    });

  const worker = startWorker({
    client,
    kind: "review",
    parallel,
    work,
    ready: (signal) => pace.ready(signal),
    onEvent,
  });
  const done = worker.done.then(() => desks.close());
  return { done, drain: () => worker.drain().then(() => done), stop: () => worker.stop().then(() => done) };
}
