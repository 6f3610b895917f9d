import type { Execution } from "../../records/schemas.ts";
import { type Answer, readAnswer } from "../../review/answer.ts";
import type { Packet } from "../../review/packet.ts";
import type { Finished } from "../../sandbox/types.ts";
import { pause } from "../jobs-retry.ts";
import type { Desk } from "./desk.ts";
import type { Program } from "./program.ts";
import { type Report, STOPS, type Stop } from "./report.ts";

const TRIES = 3;
const LINE_LENGTH = 1000;

/** How one review went. No secret is in it. */
export interface Outcome {
  answer: Answer;
  execution: Execution;
  stop?: Stop;
  /** All that the command printed. */
  output: string;
}

type Try = Omit<Report, "answer"> & { answer: Answer; output: string };

const oneLine = (text: string): string =>
  text
    .replace(/[\s\0]+/g, " ")
    .trim()
    .slice(0, LINE_LENGTH)
    .toWellFormed();

/** The first of these that holds is the cause. Whatever the cause, the findings that can be read are kept. */
function judge({ adapter, secrets, settings: { budget } }: Program, finished: Finished): Try {
  const { exitCode, timedOut, truncated } = finished;
  const [stdout = "", stderr = ""] = [finished.stdout, finished.stderr].map((bytes) =>
    secrets.redact(bytes.toString()),
  );
  const { model, cost, ...report } = adapter.read(stdout, exitCode, secrets);
  const { malformed, ...answer } = readAnswer(report.answer);
  const complaint = `exit code ${exitCode}. ${stderr.trim().split("\n").at(-1)}`;
  const isOver = cost !== undefined && cost > (budget.review_usd ?? Infinity);
  const stops: (Stop | false | "" | undefined)[] = [
    timedOut && { cause: "timeout", detail: `no answer in ${budget.review_seconds} s` },
    isOver && { cause: "budget_spent", detail: `it cost $${cost}, and the limit is $${budget.review_usd}` },
    report.stop,
    exitCode !== 0 && { cause: "command_failed", detail: complaint },
    truncated && { cause: "malformed_output", detail: "it printed too much" },
    report.answer === undefined && { cause: "malformed_output", detail: "no answer in JSON" },
    malformed && { cause: "malformed_output", detail: secrets.redact(malformed) },
    answer.incomplete && { cause: "reviewer_unfinished", detail: answer.incomplete },
  ];
  const output = stderr ? `${stdout}\n[standard error]\n${stderr}` : stdout;
  return { answer, model, cost, output, stop: stops.find(Boolean) || undefined };
}

/** Another try gets the whole cost budget again, so it is made only when this one has spent nothing and found nothing. */
const isWorthRepeating = ({ stop, cost, answer }: Try): boolean =>
  stop?.cause === "provider_unavailable" && !cost && answer.findings.length === 0;

/** The record of a review that came to `stop`, or to its proper end. */
export function outcomeOf(
  { settings }: Program,
  { answer, model, cost, stop, output }: Try,
  duration_ms: number,
): Outcome {
  const stop_cause = stop && oneLine(`${stop.cause}: ${stop.detail}`);
  const execution: Execution = {
    state: stop ? STOPS[stop.cause] : "completed",
    stop_cause,
    model_requested: settings.model,
    model_observed: (model && oneLine(model)) || undefined,
    cost_usd: cost,
    duration_ms,
  };
  return { answer: { ...answer, incomplete: stop_cause }, execution, stop, output };
}

/** Puts a packet to the reviewer. It rejects only on `signal`, or for a fault of this machine's. */
export async function conduct(program: Program, desk: Desk, packet: Packet, signal: AbortSignal): Promise<Outcome> {
  const { budget, retry_seconds } = program.settings;
  const start = performance.now();
  const left = (): number => start + budget.review_seconds * 1000 - performance.now();
  const outputs: string[] = [];
  for (let tries = 1; ; tries++) {
    const last = judge(program, await desk.run(packet.text, left(), signal));
    outputs.push(last.output);
    const wait = retry_seconds * 1000 * 2 ** (tries - 1) * (1 - Math.random() / 4);
    if (tries === TRIES || !isWorthRepeating(last) || wait >= left()) {
      const output = outputs.join("\n[next try]\n");
      return outcomeOf(program, { ...last, output }, Math.round(performance.now() - start));
    }
    await pause(wait, signal);
  }
}
