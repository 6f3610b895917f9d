export async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1];

/** The median time of each task. They take turns, so that a busy moment falls on all of them alike. */
export async function medians(tasks, { rounds = 21, warmUp = 3 } = {}) {
  const samples = tasks.map(() => []);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const [i, task] of tasks.entries()) samples[i].push(await time(task));
  }
  return samples.map((each) => median(each.slice(warmUp)));
}

export async function inParallel(items, width, work) {
  const next = items[Symbol.iterator]();
  await Promise.all(
    Array.from({ length: width }, async () => {
      for (const item of next) await work(item);
    }),
  );
}

/** Prints a figure beside its baseline. A ratio above `most` makes the process exit 1. */
export function report(what, value, { unit = "ms", baseline, of, most }) {
  const ratio = value / baseline;
  const isMissed = most !== undefined && !(ratio <= most);
  if (isMissed) process.exitCode = 1;
  const shown = (number) => number.toFixed(number < 10 ? 2 : 0);
  const target = most === undefined ? "" : `; at most ${most}${isMissed ? ": MISSED" : ""}`;
  console.log(`${what}: ${shown(value)} ${unit} = ${ratio.toFixed(2)} × ${of} (${shown(baseline)} ${unit})${target}`);
}
