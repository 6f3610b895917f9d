// Durable verdicts from 32 clients, beside a loop that only verifies and fsyncs each.
// usage: node bench/intake.mjs [verdicts]...
import { signVerdicts, timeBareLoop, timeIntake } from "./support/flood.mjs";
import { Bench } from "./support/gate.mjs";
import { report } from "./support/measure.mjs";

for (const count of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [2000, 20_000]) {
  const bench = await (await Bench.create()).serve();
  const verdicts = await signVerdicts(bench, count);
  const ms = await timeIntake(bench, verdicts);
  await bench.stop();
  const what = `${count} durable verdicts, ${Math.round((count * 1000) / ms)} a second`;
  report(what, ms, { baseline: await timeBareLoop(bench, verdicts), of: "the bare loop", most: 3 });
}
