import { expect, test } from "vitest";
import { lineUp, pickBreaking, QueueSimulation, seeded } from "../support/queue-simulation.ts";

// The simulation itself throws if an untested commit lands, or a change is put out against the rule.

const seeds = (count) => Array.from({ length: count }, (_, i) => i + 1);
const mean = (numbers) => numbers.reduce((sum, n) => sum + n, 0) / numbers.length;

function roundsToDrain(broken, setting) {
  const queue = lineUp(broken, setting);
  const rounds = queue.drain();
  expect(broken.map((_, at) => queue.putOut.has(`${at}`))).toEqual(broken);
  expect(queue.line.waiting).toEqual([]);
  return rounds;
}

test.each([
  [4, 6, 8],
  [10, 10.2, 12],
  [20, 16.5, 19],
])("8 runners find %i culprits among 200 in %d rounds on average and %i at most", (breaking, average, most) => {
  const rounds = seeds(20).map((seed) => roundsToDrain(pickBreaking(200, breaking, seed), { parallel: 8 }));
  expect(mean(rounds)).toBeLessThanOrEqual(average);
  expect(Math.max(...rounds)).toBeLessThanOrEqual(most);
});

test("a lone runner is as quick when eight are allowed", () => {
  const broken = pickBreaking(200, 4, 1);
  const rounds = roundsToDrain(broken, { parallel: 8, runners: 1 });
  expect(rounds).toBe(roundsToDrain(broken, { parallel: 1 }));
  expect(rounds).toBeLessThan(45);
});

test.each([1, 4])("a line of nothing but culprits empties with %i runners", (parallel) => {
  expect(roundsToDrain(new Array(12).fill(true), { parallel })).toBeLessThanOrEqual(48 / parallel);
});

/** Changes keep arriving. Some break a check, some fail only as a pair, some are withdrawn, and the target breaks once. */
function busyDay(seed, flakiness) {
  const random = seeded(seed);
  const pick = (options) => options[Math.floor(random() * options.length)];
  random();
  const [good, bad, pairs] = [new Set(), [], []];
  let isRed = false;
  const parallel = pick([1, 2, 4, 8]);
  const queue = new QueueSimulation({
    parallel,
    runners: pick([1, parallel, parallel]),
    duration: () => pick([2, 3, 3, 4, 9]),
    fails: (holds, check) =>
      check === "test" &&
      (random() < flakiness || (isRed && !holds("fix")) || bad.some(holds) || pairs.some((pair) => pair.every(holds))),
  });

  for (let tick = 0; tick < 80; tick++) {
    for (let i = pick([0, 0, 1, 2]); i > 0; i--) {
      const [id, kind] = [`${tick}.${i}`, random()];
      if (kind < 0.06) bad.push(id);
      else if (kind < 0.09) pairs.push([id, `${id}'`]);
      else good.add(id);
      queue.arrive(id, kind < 0.09 ? ["test"] : pick([["test"], ["lint", "test"], ["lint"], []]));
      if (pairs.at(-1)?.[0] === id) queue.arrive(`${id}'`);
    }
    const leaving = random() < 0.05 && pick(queue.line.waiting)?.id;
    if (good.delete(leaving)) queue.withdraw(leaving);
    if (random() < 0.03) queue.push(`bypass-${tick}`);
    if (tick === 50 && seed % 2 === 0) isRed = true;
    queue.tick();
  }
  queue.drain();
  queue.arrive("fix");
  queue.drain();
  return { queue, good: [...good], bad, pairs };
}

test("on a busy day every good change lands, and one of each pair", () => {
  for (const seed of seeds(60)) {
    const { queue, good, bad, pairs } = busyDay(seed, 0);
    const hasLanded = (id) => queue.landed.has(id);
    expect({
      seed,
      waiting: queue.line.waiting,
      goodLost: good.filter((id) => !hasLanded(id)),
      badLanded: bad.filter(hasLanded),
      pairsMishandled: pairs.filter((pair) => pair.filter(hasLanded).length !== 1),
    }).toEqual({ seed, waiting: [], goodLost: [], badLanded: [], pairsMishandled: [] });
  }
});

test("when one run in twenty fails for no reason, hardly any good change is put out", () => {
  const days = seeds(60).map((seed) => busyDay(seed, 0.05));
  const fates = days.flatMap(({ queue, good }) => good.map((id) => queue.landed.has(id)));
  expect(fates.filter((landed) => !landed).length / fates.length).toBeLessThan(0.003);
  expect(days.flatMap(({ queue, bad }) => bad.filter((id) => queue.landed.has(id)))).toEqual([]);
});

test("under steady arrivals changes wait little and nobody starves", () => {
  const random = seeded(1);
  const [bad, arrived] = [[], new Map()];
  const queue = new QueueSimulation({ parallel: 8, fails: (holds) => bad.some(holds) });
  for (let round = 0; round < 100; round++) {
    for (let i = 0; i < 12; i++) {
      const id = `${round}.${i}`;
      if (random() < 0.04) bad.push(id);
      arrived.set(id, round);
      queue.arrive(id);
    }
    queue.tick();
  }
  queue.drain();
  const waits = [...arrived].map(([id, round]) => (queue.landed.get(id) ?? queue.putOut.get(id)) - round);
  expect(mean(waits)).toBeLessThan(2.5);
  expect(Math.max(...waits)).toBeLessThanOrEqual(10);
});
