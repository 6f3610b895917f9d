// Reads, intake and start-up on a gate with a long journal, beside the same on an empty one.
// usage: node bench/journal.mjs [entries]
import { randomBytes } from "node:crypto";
import { openDatabase } from "../dist/journal/database.js";
import { Journal } from "../dist/journal/journal.js";
import { idOf } from "../dist/records/envelope.js";
import { signVerdicts, timeIntake } from "./support/flood.mjs";
import { Bench, REPOSITORY } from "./support/gate.mjs";
import { inParallel, median, medians, report, time } from "./support/measure.mjs";

const entries = Number(process.argv[2] ?? 1_000_000);
const hex = (bytes) => randomBytes(bytes).toString("hex");
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** The six entries of one landed request. They have the size and the indexes of real ones, and no valid signature. */
function pastRequest(i, from, to) {
  const place = { repository: REPOSITORY, target_ref: "refs/heads/main" };
  const subject = { ...place, request_id: `past-${hex(4)}-${i}`, base_commit: from, candidate_commit: to };
  const signed = (kind, fields, notes) => {
    const jws = `${encode({ alg: "Ed25519", kid: hex(21), typ: kind })}.${encode({ aud: "bench", iat: 1, jti: hex(18), ...fields })}.${hex(43)}`;
    return { kind, jws, ...notes };
  };
  const files = [
    {
      path: `src/${i}.ts`,
      oldMode: "100644",
      newMode: "100644",
      oldBlob: hex(20),
      newBlob: hex(20),
      content: "text",
      added: 9,
      removed: 2,
    },
  ];
  const change = { base: from, candidate: to, descends: true, commits: [to], files, interim: [] };
  const notes = {
    signer: "builder",
    builder: "builder",
    change,
    fingerprint: hex(32),
    sighting: { source: to, position: { base: "tip" } },
  };
  const changes = [
    {
      request_id: subject.request_id,
      candidate_commit: to,
      commit: to,
      conditions: [],
      records: [hex(32), hex(32), hex(32)],
    },
  ];
  const intent = signed("intent", { ...place, from, to, changes });
  return [
    signed("proposal", { ...subject, source_ref: `refs/heads/work/${subject.request_id}`, title: "Past" }, notes),
    signed("evidence", { ...place, commit: to, check: "unit", result: "passed" }, { signer: "ci" }),
    ...["first", "second"].map((signer) =>
      signed("verdict", { ...subject, review: "code", verdict: "approved", findings: [] }, { signer }),
    ),
    intent,
    signed("receipt", { ...place, intent: idOf(intent.jws), from, to, changes }),
  ];
}

async function fill({ home, tip }) {
  const database = await openDatabase(home, "data/gate.db");
  const journal = await Journal.open(database, "bench");
  const requests = Math.ceil(entries / 6);
  for (let i = 0, from = hex(20), drafts = []; i < requests; i++) {
    const to = i === requests - 1 ? tip : hex(20);
    drafts.push(...pastRequest(i, from, to));
    from = to;
    if (drafts.length >= 12_000 || to === tip) await journal.append(drafts.splice(0));
  }
  await journal.close();
  await database.knex.destroy();
}

const gates = [await Bench.create(), await Bench.create()];
await fill(gates[0]);
const compare = (what, [long, empty], most) =>
  report(`${what}, ${entries} entries`, long, { baseline: empty, of: "an empty gate", most });
const inTurns = async (rounds, measure) => {
  const samples = [[], []];
  for (let round = 0; round < rounds; round++)
    for (const [i, gate] of gates.entries()) samples[i].push(await measure(gate));
  return samples.map(median);
};

compare("start-up", await inTurns(5, async (gate) => time(() => gate.serve()).finally(() => gate.stop())), 2);
for (const gate of gates) {
  await gate.serve();
  gate.waiting = await gate.commit(Array.from({ length: 20 }, (_, i) => ({ [`auth/${i}.ts`]: `${i}\n` })));
  await inParallel(gate.waiting, 4, (change) => gate.makeReady(change));
}
const read = (call) =>
  medians(
    gates.map((gate) => () => call(gate)),
    { rounds: 500, warmUp: 200 },
  );
compare("status", await read(({ as, waiting }) => as.person.status(waiting[0])), 1.3);
compare("inbox", await read(({ as }) => as.person.inbox()), 1.3);
compare("2000 verdicts", await inTurns(5, async (gate) => timeIntake(gate, await signVerdicts(gate, 2000))), 1.3);
for (const gate of gates) await gate.stop();
