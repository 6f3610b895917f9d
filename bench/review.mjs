// Measures what `gate reviewer` adds to a review on a repository of 20,000 files: the time from the job's claim to the
// gate's acceptance of the verdict, with a reviewer that answers at once. The gate and the sandbox are real.
// Run `npm run build` first. Exits 1 if the median is 300 ms or more.
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TARGET } from "../dist/cli/demo/shop.js";
import { startGate } from "../dist/cli/demo/stage.js";
import { Canary } from "../dist/drill/canary.js";
import { reviewerSettings } from "../dist/review/settings.js";
import { openSandbox } from "../dist/sandbox/open.js";
import { withScratch } from "../dist/sandbox/scratch.js";
import { startReviewer } from "../dist/workers/reviewer.js";

const [FILES, FILES_CHANGED, REVIEWS, MOST_MS] = [20_000, 10, 20, 300];
/** Far less than a model takes, and enough for the next sandbox to start. */
const BETWEEN_MS = 1000;

const pathOf = (i) => `src/part-${i % 20}/module-${i % 400}/file-${i}.js`;
const textOf = (i, note = "") =>
  Array.from({ length: 40 }, (_, n) => `export const value${n} = ${i * n};${n === 20 ? note : ""}\n`).join("");
const filesOf = (numbers, note) => Object.fromEntries(numbers.map((i) => [pathOf(i), textOf(i, note)]));
const upTo = (length) => Array.from({ length }, (_, i) => i);

async function measure(canary, dir) {
  const events = new EventEmitter();
  const worker = await startReviewer({
    client: canary.reviewers["review-bot"],
    settings: reviewerSettings.parse({
      command: ["sh", "-c", `cat >/dev/null && test -f ../snapshot/${pathOf(FILES - 1)} && echo '{"findings":[]}'`],
      hosts: ["127.0.0.1:9"],
      budget: { review_usd: 1, day_usd: 1000 },
    }),
    sandbox: await openSandbox(),
    dir: join(dir, "worker"),
    hide: [],
    onEvent: (event) => events.emit(event.type === "fault" ? "error" : event.type, event, performance.now()),
  });
  const times = [];
  try {
    for (const round of upTo(REVIEWS + 1)) {
      const changed = upTo(FILES_CHANGED).map((i) => (round * 997 + i * 1999) % FILES);
      const [[, start], [{ verdict }, end], change] = await Promise.all([
        once(events, "claimed"),
        once(events, "reviewed"),
        canary.propose(filesOf(changed, ` // ${randomUUID()}`)),
      ]);
      if (verdict.verdict !== "approved") throw new Error(verdict.execution.stop_cause);
      times.push(end - start);
      await canary.stage.as.dana.status(change, { wait: 60 });
      await sleep(BETWEEN_MS);
    }
  } finally {
    await worker.stop();
  }
  return times;
}

const [first, ...rest] = await withScratch(async (dir) => {
  const canary = await Canary.create(dir);
  const { shop } = canary.stage;
  await shop.commit(TARGET, await shop.tip(), "Grow", filesOf(upTo(FILES)));
  const gate = startGate(canary.stage);
  return gate.ready.then(() => measure(canary, dir)).finally(gate.stop);
});

rest.sort((a, b) => a - b);
const [least, median, most] = [rest[0], rest[rest.length >> 1], rest.at(-1)].map(Math.round);
console.log(`The first review, which clones and writes all ${FILES} files: ${Math.round(first)} ms`);
console.log(`The next ${REVIEWS}, of ${FILES_CHANGED} files each: median ${median} ms, least ${least}, most ${most}`);
process.exitCode = median < MOST_MS ? 0 : 1;
