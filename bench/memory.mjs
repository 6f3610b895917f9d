// Resident memory of the API and the promoter together: idle, and at rest after each thousand promotions.
// usage: node bench/memory.mjs [promotions]
import { setTimeout as sleep } from "node:timers/promises";
import { Bench } from "./support/gate.mjs";
import { git } from "./support/git.mjs";
import { inParallel, report } from "./support/measure.mjs";

const [promotions, BATCH, LIMIT] = [
  Number(process.argv[2] ?? 10_000),
  50,
  { unit: "MiB", baseline: 160, of: "the limit", most: 1 },
];
const bench = await (await Bench.create({ policy: { landing: "queue", queue: { parallel: 1 } } })).serve();
await sleep(10_000);
report("idle memory", bench.memory(), LIMIT);

const readings = [];
for (let done = BATCH; done <= promotions; done += BATCH) {
  const changes = await bench.commit(Array.from({ length: BATCH }, (_, i) => ({ [`pkg${i}/churn.txt`]: `${done}\n` })));
  await bench.control("freeze");
  await inParallel(changes, 8, (change) => bench.makeReady(change));
  await bench.control("unfreeze");
  const { commit, attempt } = await bench.as.ci.claim({ wait: 60 });
  await bench.attest(commit, attempt);
  await bench.landed(changes[0]);
  bench.tip = commit;
  await git(
    bench.remote,
    ["update-ref", "--stdin"],
    changes.map(({ request_id }) => `delete refs/heads/work/${request_id}\n`).join(""),
  );
  if (done % 1000 === 0) readings.push(bench.memory());
}
console.log(`under load, after each 1000 promotions: ${readings.map(Math.round).join(", ")} MiB`);
await sleep(70_000);
report(`idle memory after ${promotions} promotions`, bench.memory(), LIMIT);
await bench.stop();
