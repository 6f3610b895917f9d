// Counts the rounds (test durations) that the planner takes to empty a line, beside models of three other queues.
// The models follow those queues' published algorithms. They are not measurements of the products.
//
//   node bench/rounds.mjs [changes] [runners] [seeds]
import { createViteServer } from "vitest/node";

const [changes = 200, runners = 8, seeds = 200] = process.argv.slice(2).map(Number);
if (![changes, runners, seeds].every((number) => Number.isInteger(number) && number > 0)) {
  console.error("usage: node bench/rounds.mjs [changes] [runners] [seeds], each a whole number above zero");
  process.exit(2);
}

// The simulation is the tests' own, in TypeScript, which Node 20 cannot load by itself.
const vite = await createViteServer({ configFile: false, server: { middlewareMode: true, ws: false, watch: null } });
const { lineUp, pickBreaking } = await vite.ssrLoadModule("/test/support/queue-simulation.ts");
await vite.close();

/** One batch at a time. A batch that fails is halved, and both halves are tested. */
function bisecting(broken) {
  if (broken.length === 1 || !broken.includes(true)) return 1;
  const middle = Math.floor(broken.length / 2);
  return 1 + bisecting(broken.slice(0, middle)) + bisecting(broken.slice(middle));
}

/** Each runner tests a batch on top of those ahead. The first to fail is searched, and those behind it start again. */
function stacked(broken, batchSize) {
  let rounds = 0;
  for (let next = 0; next < broken.length; rounds++) {
    const underTest = broken.slice(next, next + runners * batchSize);
    const culprit = underTest.indexOf(true);
    if (culprit < 0) {
      next += underTest.length;
      continue;
    }
    const start = culprit - (culprit % batchSize);
    rounds += narrowing(Math.min(batchSize, underTest.length - start), culprit - start);
    next += culprit + 1;
  }
  return rounds;
}

/** The rounds to find the first culprit in a batch, cutting it into a part for each runner, and two at least. */
function narrowing(size, culprit) {
  if (size === 1) return 0;
  const part = Math.ceil(size / Math.max(2, runners));
  const start = culprit - (culprit % part);
  return 1 + narrowing(Math.min(part, size - start), culprit - start);
}

const QUEUES = {
  "a run for each change (model of Zuul, GitHub)": (broken) => stacked(broken, 1),
  "batch and bisect (model of bors-ng)": bisecting,
  "parallel batches of 8 (model of Mergify)": (broken) => stacked(broken, 8),
  "this planner": (broken) => lineUp(broken, { parallel: runners }).drain(),
};

console.log(`${changes} changes, ${runners} runners, ${seeds} seeds: mean rounds (worst)\n`);
console.log(`| breaking | ${Object.keys(QUEUES).join(" | ")} |\n${"| --- ".repeat(5)}|`);
for (const breaking of new Set([0, 0.02, 0.05, 0.1].map((share) => Math.round(share * changes)))) {
  const lines = Array.from({ length: seeds }, (_, i) => pickBreaking(changes, breaking, i + 1));
  const cells = Object.values(QUEUES).map((roundsFor) => {
    const rounds = lines.map(roundsFor);
    return `${(rounds.reduce((sum, n) => sum + n) / seeds).toFixed(1)} (${Math.max(...rounds)})`;
  });
  console.log(`| ${breaking} | ${cells.join(" | ")} |`);
}
