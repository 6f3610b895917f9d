// Ready changes from one base, from the unfreeze until all have landed through the queue, with an instant runner.
// usage: node bench/burst.mjs [folders|flat|deep] [changes]...
import { Bench } from "./support/gate.mjs";
import { LAYOUTS } from "./support/git.mjs";
import { inParallel, median, report, time } from "./support/measure.mjs";

const [layout = "folders", ...sizes] = process.argv.slice(2);
const TARGETS = layout === "folders" ? { 30: 8, 512: 32 } : {};
const taken = {};

for (const count of sizes.length ? sizes.map(Number) : [30, 512, 5120]) {
  const bench = await Bench.create({ policy: { landing: "queue", queue: { parallel: 1 } }, history: { layout } }).then(
    (made) => made.serve(),
  );
  const fileSets = (length, offset) => Array.from({ length }, (_, i) => ({ [LAYOUTS[layout](offset + i)]: `${i}\n` }));
  const plain = [];
  for (const change of await bench.commit(fileSets(9, 2e6), { repo: bench.local }))
    plain.push(await time(() => bench.push(change, "twin")));

  const [first, ...changes] = await bench.commit(fileSets(count + 1, 1e6));
  await bench.makeReady(first);
  await bench.landed(first);
  await bench.control("freeze");
  await inParallel(changes, 16, (change) => bench.makeReady(change));
  const claiming = bench.as.ci.claim({ wait: 300 });
  taken[count] = await time(async () => {
    await bench.control("unfreeze");
    const { commit, attempt } = await claiming;
    await bench.attest(commit, attempt);
    await bench.landed(changes.at(-1));
  });
  const { proposals } = await bench.as.person.list();
  if (proposals.length > 0) throw new Error(`${proposals.length} changes did not land`);
  await bench.stop();
  report(`${count} changes landed (${layout})`, taken[count], {
    baseline: median(plain),
    of: "a plain push",
    most: TARGETS[count],
  });
}
if (taken[512] && taken[5120])
  report("5120 changes landed", taken[5120], { baseline: taken[512], of: "512", most: 12 });
