import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { reviewerSettings } from "../../src/review/settings.ts";
import { noSandbox } from "../../src/sandbox/open.ts";
import { startReviewer } from "../../src/workers/reviewer.ts";
import { eventually } from "../support/processes.ts";
import { scratch } from "../support/scratch.ts";
import { REPOSITORY } from "../support/world.ts";

/** A reviewer in JavaScript. It has `fs`, its `packet`, and `answer` to print one. */
export function scripted(body) {
  const file = join(scratch(), "reviewer.cjs");
  const prelude = `const fs = require("node:fs"), packet = fs.readFileSync(0, "utf8");
const answer = (fields) => console.log(JSON.stringify({ findings: [], ...fields }));`;
  writeFileSync(file, `${prelude}\n${body}`);
  return [process.execPath, file];
}

export const answering = (fields = {}) => scripted(`answer(${JSON.stringify(fields)})`);

/** Starts a reviewer's worker in the test's own process. */
export async function hire(world, settings, { as = "rita", sandbox = noSandbox, ...options } = {}) {
  const events = [];
  const worker = await startReviewer({
    client: world.as(as),
    settings: reviewerSettings.parse({ retry_seconds: 0.01, ...settings }),
    sandbox,
    dir: join(world.dir, `${as}-state`),
    hide: [world.home],
    onEvent: (event) => events.push(event),
    ...options,
  });
  onTestFinished(() => worker.stop());
  const all = (type) => events.filter((event) => event.type === type);
  const describe = () => events.map(({ type, error }) => `${type} ${error ?? ""}`).join("\n");
  const seen = (type, nth = 1) => eventually(() => all(type)[nth - 1], describe);
  return { worker, all, seen, verdict: async (nth) => (await seen("reviewed", nth)).verdict };
}

/** Proposes a change whose checks have passed, so that only its review is missing. */
export async function checked(world, files, options) {
  const change = await world.propose(files, options);
  await world.attest(change.candidate);
  return change;
}

export async function artifactOf(world, { artifacts }, name) {
  return `${await world.as("maya").artifact(REPOSITORY, artifacts.find((each) => each.name === name).sha256)}`;
}
