import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { needsOnlyAPerson } from "../../client/wait.ts";
import { shellWords } from "../../client/wording.ts";
import type { Subject } from "../../records/schemas.ts";
import { dashboardUrl } from "../dashboard.ts";
import { styled } from "../lines.ts";
import { say } from "../output.ts";
import { hasTerminal } from "../prompt.ts";
import { statusLines } from "../render/status.ts";
import { GATE, keyOf, type Stage, setStage, startGate } from "./stage.ts";
import { Story } from "./story.ts";

const GLANCE_MS = 250;

const asDana = (stage: Stage, ...words: string[]): string[] => [
  GATE,
  ...words,
  "--url",
  stage.url,
  "--key",
  keyOf(stage, "dana"),
];

async function approveAlone(stage: Stage, story: Story, subject: Subject): Promise<void> {
  const words = ["approve", subject.request_id, "--commit", subject.candidate_commit];
  say([
    "",
    styled("bold", "5. There is no terminal, so the demo approves it itself, as dana"),
    `  ${shellWords("gate", ...words)}`,
  ]);
  await promisify(execFile)(process.execPath, asDana(stage, ...words));
  await story.lands(subject);
  say(["", "Every outcome was as expected. Run this in a terminal to play dana yourself."]);
}

async function awaitPerson(stage: Stage, story: Story, subject: Subject, signal: AbortSignal): Promise<void> {
  const pasted = (...words: string[]): string[] => ["", shellWords(process.execPath, ...asDana(stage, ...words)), ""];
  say([
    "",
    styled("bold", "5. You are dana. To read the change and approve it, run this in another terminal:"),
    ...pasted("approve", subject.request_id),
  ]);
  say(["The gate stays up until you press Ctrl-C."]);
  let status = await stage.as.dana.status(subject);
  while (needsOnlyAPerson(status))
    status = await sleep(GLANCE_MS, undefined, { signal }).then(() => stage.as.dana.status(subject));

  if (status.state === "queued" || status.state === "promoted") await story.lands(subject);
  else say(["", ...statusLines(status)]);
  say([
    "",
    "To see who did what:",
    ...pasted("show", subject.request_id),
    "Ctrl-C stops the gate and removes its folder.",
  ]);
  await once(signal, "abort");
}

async function perform(stage: Stage, story: Story, signal: AbortSignal): Promise<void> {
  say([
    `A real gate at ${stage.url} guards main in a new repository, in ${stage.dir}`,
    "The builders, the reviewer and the test runner are scripted, and each signs with its own key.",
  ]);
  await story.routine();
  await story.queue();
  await story.swap();
  const held = await story.sensitive();
  say(["", "While the demo runs, this opens the dashboard as dana:", "", await dashboardUrl(stage.as.dana)]);
  await (hasTerminal() && process.stdout.isTTY
    ? awaitPerson(stage, story, held, signal)
    : approveAlone(stage, story, held));
}

/** However it ends, the gate is stopped and its folder removed. */
export async function runDemo(): Promise<void> {
  const ending = new AbortController();
  const interrupted = once(ending.signal, "abort");
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => ending.abort());
  const dir = await mkdtemp(join(tmpdir(), "gate-demo-"));
  let gate: ReturnType<typeof startGate> | undefined;
  try {
    const stage = await setStage(dir);
    const story = new Story(stage);
    gate = startGate(stage);
    const show = gate.ready.then(() =>
      Promise.race([story.playRunner(ending.signal), perform(stage, story, ending.signal)]),
    );
    await Promise.race([interrupted, show]);
  } catch (error) {
    // Ctrl-C reaches the gate too, which may hang up just before this process hears of it.
    await Promise.race([interrupted, sleep(GLANCE_MS)]);
    if (!ending.signal.aborted) throw error;
  } finally {
    ending.abort();
    await gate?.stop();
    await rm(dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
