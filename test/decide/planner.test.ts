import { describe, expect, test } from "vitest";
import { explain, isWanted, nextRun, settle } from "../../src/decide/planner/plan.ts";
import { QueueSimulation } from "../support/queue-simulation.ts";

/** Each letter is a change, and a commit is named by the tip and the letters on top of it. */
function run(members, outcome, { onto = "T", checks = ["test"] } = {}) {
  const steps = [...members].map((id, i) => ({ id, commit: onto + members.slice(0, i + 1) }));
  return { onto, steps, checks, outcome, failed: outcome === "failed" ? checks : [] };
}

function line(waiting, runs = [], rest = {}) {
  return {
    tip: "T",
    parallel: 4,
    waiting: [...waiting].map((id) => ({ id, checks: ["test"] })),
    runs: runs.map((each, i) => ({ id: `run-${i}`, ...each })),
    recent: { landed: 0, putOut: 0 },
    ...rest,
  };
}

const many = (count) => Array.from({ length: count }, (_, i) => `change-${i}`);
const putOutOf = (each) => settle(each).putOut.map(({ id }) => id);

function queueOf(ids, fails, parallel = 4) {
  const queue = new QueueSimulation({ parallel, fails });
  for (const id of ids) queue.arrive(id);
  return queue;
}

describe("until something fails", () => {
  test("everything goes in one batch, with the checks of every member", () => {
    const waiting = [
      { id: "a", checks: ["test"] },
      { id: "b", checks: [] },
      { id: "c", checks: ["lint", "test"] },
    ];
    expect(nextRun(line("", [], { waiting }))).toEqual({ members: ["a", "b", "c"], checks: ["lint", "test"] });
  });

  test.each([
    [30, 1],
    [512, 8],
  ])("%i changes land in one round and %i runs", (count, runs) => {
    const queue = queueOf(many(count), () => false, 8);
    expect([queue.drain(), queue.runs.length, queue.landed.size]).toEqual([1, runs, count]);
  });

  test("a newcomer is tested on top of the running batch, and stays valid when that lands", () => {
    expect(nextRun(line("abc", [run("ab", "running")]))?.members).toEqual(["a", "b", "c"]);
    expect(settle(line("abc", [run("ab", "passed"), run("abc", "running")])).land?.id).toBe("run-0");
    expect(settle(line("c", [run("ab", "passed"), run("abc", "passed")], { tip: "Tab" })).land?.id).toBe("run-1");
  });
});

describe("landing", () => {
  test.each([
    ["a member has left", line("b", [run("ab", "passed")])],
    ["the tip has moved", line("ab", [run("ab", "passed")], { tip: "U" })],
    ["a later attempt failed", line("ab", [run("ab", "passed"), run("ab", "failed")])],
    ["a larger run that it would spoil is still going", line("abc", [run("abc", "running"), run("c", "passed")])],
  ])("a pass does not land when %s", (_, each) => {
    expect(settle(each).land).toBeUndefined();
  });

  test("a pass does not wait for a much later run", () => {
    const runs = [run("c", "passed"), run("a", "failed"), run("bc", "running")];
    expect(settle(line("abc", runs, { parallel: 2 })).land?.id).toBe("run-0");
  });

  test("no run starts while a landing is due", () => {
    expect(nextRun(line("abc", [run("ab", "passed")]))).toBeUndefined();
  });

  test.each([
    ["a member has left", line("b", [run("ab", "running")], { parallel: 1 })],
    ["the tip has moved", line("b", [run("b", "running")], { parallel: 1, tip: "U" })],
  ])("a run gives up its place when %s", (_, each) => {
    expect(isWanted(each, each.runs[0])).toBe(false);
    expect(nextRun(each)?.members).toEqual(["b"]);
  });
});

describe("putting out", () => {
  const twice = [run("a", "failed"), run("a", "failed")];

  test("takes two failures, one of them alone, on a tip that passes", () => {
    const each = line("ab", [...twice, run("", "passed")]);
    expect(settle(each).putOut).toEqual([{ id: "a", runs: each.runs.slice(0, 2) }]);
    expect(nextRun(each)?.members).toEqual(["b"]);
  });

  test.each([
    ["it failed once", [run("a", "failed"), run("", "passed")]],
    ["it never failed alone", [run("ab", "failed"), run("ab", "failed"), run("", "passed")]],
    ["nothing shows the tip green", twice],
    ["the tip passed only before", [run("", "passed"), ...twice]],
    ["the tip passed another check", [...twice, run("", "passed", { checks: ["lint"] })]],
    ["the tip failed too, and then recovered", [...twice, run("", "failed"), run("", "passed")]],
    ["what passed may be a fix", [run("", "passed"), ...twice, run("b", "passed")]],
    ["another change explains its other failure", [run("ac", "failed"), run("a", "failed"), run("", "passed")]],
  ])("does not happen when %s", (_, runs) => {
    expect(putOutOf(line("ab", runs))).toEqual([]);
  });

  test.each([1, 4])("of a pair among 100, one is put out, with %i runners", (parallel) => {
    const queue = queueOf(many(100), (holds) => holds("change-7") && holds("change-80"), parallel);
    expect(queue.drain()).toBeLessThan(parallel === 1 ? 25 : 12);
    expect([queue.landed.size, queue.putOut.size]).toEqual([99, 1]);
  });

  test("no single flake, wherever it falls, puts out a good change or lets a line stall", () => {
    for (let flake = 0; flake < 16; flake++) {
      let runs = 0;
      const queue = queueOf("abcdefgh", (holds) => runs++ === flake || holds("c"));
      queue.drain();
      expect([flake, queue.landed.size, ...queue.putOut.keys()]).toEqual([flake, 7, "c"]);
    }
  });

  test("a culprit that once passed by a flake, without landing, is still found", () => {
    const queue = queueOf("abc", (holds) => holds("b"));
    queue.line.runs.push({ id: "lucky", ...run("b", "passed", { onto: "earlier" }) });
    queue.drain();
    expect([[...queue.landed.keys()].sort(), [...queue.putOut.keys()]]).toEqual([["a", "c"], ["b"]]);
  });
});

describe("a red target", () => {
  const untilFixed = (holds) => !holds("fix") || holds("bad");

  test.each([1, 4])("puts nobody out, stops the runs, and lets a fix in, with %i runners", (parallel) => {
    const queue = queueOf(["a", "bad", "b"], untilFixed, parallel);
    queue.drain(20);
    expect([queue.targetRed, queue.putOut.size]).toEqual([true, 0]);
    expect(explain(queue.line).get("a")).toBe("the target fails its own checks");

    queue.arrive("fix");
    queue.drain();
    expect([queue.targetRed, queue.landed.size, ...queue.putOut.keys()]).toEqual([false, 3, "bad"]);
  });

  test.each([1, 4])("is mended by a fix that waits beside a culprit, with %i runners", (parallel) => {
    const queue = queueOf(["a", "bad", "fix", "b"], untilFixed, parallel);
    queue.drain();
    expect([queue.landed.size, ...queue.putOut.keys()]).toEqual([3, "bad"]);
  });

  test("is noticed when it turns red after it landed, and forgotten when the tip moves", () => {
    let isRed = false;
    const queue = queueOf("ab", (holds) => isRed && !holds("fix"));
    queue.drain();
    isRed = true;
    for (const id of "cd") queue.arrive(id);
    queue.drain();
    expect([queue.targetRed, queue.putOut.size]).toEqual([true, 0]);

    queue.push("fix");
    expect([queue.drain(), queue.line.waiting]).toEqual([1, []]);
  });

  test("gives a fix a second try after a flake", () => {
    let tries = 0;
    const queue = queueOf("ab", (holds) => !holds("fix") || tries++ === 0);
    queue.drain();
    queue.arrive("fix");
    queue.drain();
    expect([...queue.landed.keys()]).toEqual(["fix", "a", "b"]);
  });

  test("holds up only the changes that need its failing check", () => {
    const queue = queueOf("ab", (_, check) => check === "test");
    for (const id of "cd") queue.arrive(id, ["lint"]);
    queue.drain();
    expect([queue.targetRed, queue.putOut.size, ...[...queue.landed.keys()].sort()]).toEqual([true, 0, "c", "d"]);
  });
});

test("each waiting change has a reason", () => {
  const runs = [run("f", "passed", { onto: "S" }), run("abcd", "failed"), run("ab", "running"), run("c", "running")];
  expect(Object.fromEntries(explain(line("abcdef", runs)))).toEqual({
    a: "being tested in a batch of 2",
    b: "being tested in a batch of 2",
    c: "being tested alone",
    d: "in a batch that failed; waiting for a smaller one",
    e: "waiting for a runner",
    f: "passed; waiting for a run that can land it",
  });
});
