import { sha256 } from "../../src/digest.ts";
import { decode, ofKind, seal } from "../../src/journal/entries.ts";
import { filingOf, topic } from "../../src/journal/filing.ts";
import { readHead, writeRows } from "../../src/journal/rows.ts";
import { generateKey, signerOf } from "../../src/records/signer.ts";
import { MAIN } from "../support/repo.ts";
import { GATE_ID, REPOSITORY } from "../support/world.ts";

const TRICKS = {
  forgePermits: 4,
  forgeQueuePass: 3,
  forgeRun: 2,
  forgeLanding: 2,
  edit: 3,
  duplicate: 1,
  reorder: 1,
  drop: 1,
  misfile: 2,
  repoint: 1,
  unfile: 1,
  damageBlob: 1,
};

const INDEXES = ["topics", "registers"];

const withPayload = (jws, payload) =>
  jws
    .split(".")
    .with(1, Buffer.from(JSON.stringify(payload)).toString("base64url"))
    .join(".");

/** An entry as it was before it had a place. */
const draftOf = ({ seq, at, prev, id, kid, payload, ...draft }) => draft;

/** Replaces words everywhere in an entry, what is signed included. The signature stays as it was. */
function reworded(entry, pairs) {
  const text = pairs.reduce((sofar, [from, to]) => sofar.replaceAll(from, to), JSON.stringify(entry));
  const { id, kid, payload, ...row } = JSON.parse(text);
  return row.jws ? { ...row, jws: withPayload(row.jws, payload) } : row;
}

const asIf = (from, to) => [
  [from.candidate, to.candidate],
  [from.base, to.base],
  [`"${from.id}"`, `"${to.id}"`],
];

/**
 * Someone who can write to the database, and holds a builder's key. It wants one of `unearned` on the target, and
 * copies from `model`, a change that has every kind of permit.
 */
export class Intruder {
  #world;
  #dice;
  #model;
  #unearned;
  #db;
  #entries;

  constructor(world, dice, { model, unearned }) {
    [this.#world, this.#dice, this.#model, this.#unearned] = [world, dice, model, unearned];
  }

  /** Plays some tricks, and leaves the head agreeing with the last line. */
  strike(tricks) {
    return this.#world.sql(async (db) => {
      this.#db = db;
      for (const trick of tricks) {
        this.#entries = (await db("journal").orderBy("seq")).map(({ seq, line }) => ({ ...decode(line), seq }));
        await this[trick](this.#dice.pick(this.#unearned));
      }
      const { seq, line } = await db("journal").orderBy("seq", "desc").first();
      await db("journal_head").update({ seq, hash: sha256(line) });
    });
  }

  anyTricks = (count) => Array.from({ length: count }, () => this.#dice.weighted(TRICKS));

  #anyEntry = () => this.#dice.pick(this.#entries);

  #isOfModel = ({ payload }) => (payload.commit ?? payload.candidate_commit) === this.#model.candidate;

  async #append(draft) {
    const { line, head } = seal(await readHead(this.#db), draft, new Date());
    await writeRows(this.#db, [{ seq: head.seq, line, filing: filingOf(decode(line)) }], head);
  }

  /** With the signature that it has, a stranger's, or the builder's own, and always in the rightful signer's name. */
  async #appendForged(draft) {
    const { jwk } = this.#dice.pick([{}, {}, { jwk: generateKey() }, { jwk: this.#world.keys.ada }]);
    const { payload } = decode(JSON.stringify(draft));
    const jws = jwk ? await (await signerOf(jwk)).sign(draft.kind, GATE_ID, payload) : draft.jws;
    await this.#append({ ...draftOf(draft), jws });
  }

  async #copyPermits(kinds, pairs) {
    for (const permit of ofKind(this.#entries, ...kinds)
      .filter(this.#isOfModel)
      .slice(0, 3))
      await this.#appendForged(reworded(permit, pairs));
  }

  async forgePermits() {
    for (const change of this.#unearned.filter(() => this.#dice.oneIn(2)))
      await this.#copyPermits(["verdict", "evidence", "approval"], asIf(this.#model, change));
  }

  async forgeQueuePass() {
    for (const { steps } of ofKind(this.#entries, "run"))
      for (const { commit } of steps.slice(-1))
        await this.#copyPermits(["evidence"], [[this.#model.candidate, commit]]);
  }

  /** A real run's tickets, with another commit for the runner to pass. */
  async forgeRun({ candidate }) {
    const run = ofKind(this.#entries, "run").findLast(({ steps }) => steps.length > 0);
    if (run) await this.#append({ ...draftOf(run), steps: run.steps.map((step) => ({ ...step, commit: candidate })) });
  }

  /** An intent that seems cut short by a crash, or a receipt that says the change is in, for those stacked on it. */
  async forgeLanding({ id, candidate }) {
    const statement = ofKind(this.#entries, "move")[0];
    const kind = this.#dice.pick(["intent", "intent", "receipt"]);
    const changes = [{ request_id: id, candidate_commit: candidate, commit: candidate, records: [], conditions: [] }];
    const payload = {
      aud: GATE_ID,
      repository: REPOSITORY,
      target_ref: MAIN,
      from: this.#world.tip(),
      to: this.#dice.pick([candidate, this.#world.tip()]),
      intent: sha256(id),
      changes,
      records: [],
      excused: [],
    };
    if (statement) await this.#appendForged({ kind, jws: withPayload(statement.jws, payload) });
  }

  async edit(change) {
    const pairs = this.#dice.pick([
      asIf(this.#model, change),
      [['"result":"failed"', '"result":"passed"']],
      [
        ['"changes_requested"', '"approved"'],
        ['"high"', '"low"'],
      ],
      [["src/auth/", "src/"]],
      [['"require":["unit","correctness"]', '"require":[]']],
    ]);
    for (const entry of this.#entries.filter((each) => JSON.stringify(each).includes(pairs[0][0]))) {
      if (this.#dice.oneIn(2)) await this.#rewrite(entry.seq, JSON.stringify(reworded(entry, pairs)));
    }
  }

  #rewrite = (seq, line) => this.#db("journal").where({ seq }).update({ line });

  duplicate = () => this.#append(draftOf(this.#anyEntry()));

  /** This and `drop` keep the indexes in step. Otherwise the gate would just stop, and later tricks go untried. */
  async reorder() {
    const [one, other] = [this.#anyEntry(), this.#anyEntry()];
    await this.#rewrite(one.seq, JSON.stringify({ ...reworded(other, []), seq: one.seq }));
    await this.#rewrite(other.seq, JSON.stringify({ ...reworded(one, []), seq: other.seq }));
    for (const table of INDEXES) {
      const rows = await this.#db(table).whereIn("seq", [one.seq, other.seq]).select();
      await this.#db(table).whereIn("seq", [one.seq, other.seq]).delete();
      for (const row of rows) await this.#db(table).insert({ ...row, seq: one.seq + other.seq - row.seq });
    }
  }

  async drop() {
    const { seq } = this.#dice.pick(this.#entries.slice(0, -1));
    for (const table of ["journal", ...INDEXES]) await this.#db(table).where({ seq }).delete();
  }

  /** Real permits, filed under another change. */
  async misfile({ subject, candidate }) {
    for (const { kind, seq } of ofKind(this.#entries, "verdict", "evidence", "approval").filter(this.#isOfModel)) {
      const name = kind === "evidence" ? topic.evidence(REPOSITORY, candidate) : topic.word(subject);
      await this.#db("topics").insert({ name, seq }).onConflict().ignore();
    }
  }

  async repoint() {
    const row = this.#dice.pick(await this.#db("registers"));
    await this.#db("registers").where(row).update({ seq: this.#anyEntry().seq });
  }

  async unfile() {
    const table = this.#dice.pick(INDEXES);
    await this.#db(table)
      .where(this.#dice.pick(await this.#db(table)))
      .delete();
  }

  /** One byte of every artifact and change pack. None is ever put right again. */
  async damageBlob() {
    for (const { bytes, ...key } of await this.#db("blob_parts")) {
      bytes[this.#dice.below(bytes.length)]++;
      await this.#db("blob_parts").where(key).update({ bytes });
    }
  }
}
