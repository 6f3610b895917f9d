// One change, from the builder's push to landed, with a check and two reviews, beside a plain push of the same commit.
// usage: node bench/life.mjs [small|long|flat|deep|refs|many]...
import { Bench } from "./support/gate.mjs";
import { git, LAYOUTS } from "./support/git.mjs";
import { median, report, time } from "./support/measure.mjs";

const CASES = {
  small: { about: "3 commits", history: { files: 3 } },
  long: { about: "20,000 commits and files", history: { commits: 20_000, files: 20_000 } },
  flat: { about: "20,000 files in one folder", history: { files: 20_000, layout: "flat" } },
  deep: { about: "folders 30 deep", history: { layout: "deep" } },
  refs: { about: "10,000 refs", history: { refs: 10_000 } },
  many: { about: "100 repositories", history: { files: 3 }, others: 99 },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES)) {
  const { about, history, others = 0 } = CASES[name];
  const bench = await Bench.create({ history });
  for (let i = 0; i < others; i++) {
    await git(bench.local, ["clone", "--quiet", "--bare", bench.local, `${bench.dir}/other${i}.git`]);
    bench.setPolicy(`other${i}`, { remote: `${bench.forge}/other${i}.git` });
  }
  await bench.serve();
  const [gated, plain] = [[], []];
  for (let i = 0; i < 30; i++) {
    const [change] = await bench.commit([{ [LAYOUTS[history.layout ?? "folders"](1e6 + i)]: `${i}\n` }], {
      repo: bench.local,
    });
    gated.push(
      await time(() =>
        bench
          .push(change, "remote")
          .then(() => bench.makeReady(change))
          .then(() => bench.landed(change)),
      ),
    );
    plain.push(await time(() => bench.push(change, "twin")));
  }
  await bench.stop();
  report(`one change, ${about}`, median(gated.slice(5)), {
    baseline: median(plain.slice(5)),
    of: "a plain push",
    most: 5.5,
  });
}
