import { randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { sha256 } from "../../src/digest.ts";
import { Blobs } from "../../src/journal/blobs.ts";
import { copyDatabase, reindex } from "../../src/journal/copy.ts";
import { openDatabase } from "../../src/journal/database.ts";
import { tablesOf } from "../../src/journal/dialect.ts";
import { GENESIS } from "../../src/journal/entries.ts";
import { register, topic } from "../../src/journal/filing.ts";
import { Journal } from "../../src/journal/journal.ts";
import { Leadership } from "../../src/journal/leadership.ts";
import { Memos } from "../../src/journal/memos.ts";
import { eventually } from "../support/processes.ts";
import { replicaOf } from "../support/replicas.ts";
import { createWorld, refused } from "../support/world.ts";

const MiB = 2 ** 20;

export const denial = (record, request_id = "one") => ({
  kind: "denial",
  record,
  code: "not_permitted",
  repository: "books",
  request_id,
});
const denials = (request_id = "one") => topic.denials({ repository: "books", request_id });
const trouble = (reason) => ({ kind: "trouble", repository: "books", trouble: reason && { reason } });

let opened = 0;

/** One process's connection to a database. */
export async function connect(location) {
  const database = await openDatabase("/", location);
  const journal = await Journal.open(database, `test-${++opened}`);
  onTestFinished(() => journal.close().then(() => database.knex.destroy()));
  return { database, journal, db: database.knex };
}

export function headOf(lines) {
  return lines.reduce((head, line) => {
    expect(JSON.parse(line)).toMatchObject({ seq: head.seq + 1, prev: head.hash });
    return { seq: head.seq + 1, hash: sha256(line) };
  }, GENESIS);
}

export const contentsOf = async (db) => ({
  journal: await db("journal").orderBy("seq"),
  topics: await db("topics").orderBy(["name", "seq"]),
  registers: await db("registers").orderBy(["name", "key"]),
});

/** What every database must do. `newDatabase` gives the location of an empty one. */
export function storageBehaviour(newDatabase) {
  const fresh = async () => connect(await newDatabase());

  test("entries form a chain, whatever their text, and are there for the next process", async () => {
    const location = await newDatabase();
    const reason = "a NUL \0, half a pair \ud800, quotes '\" ? $1 \\ and 🙂";
    await (await connect(location)).journal.append([denial("a"), trouble(reason)]);

    const { journal } = await connect(location);
    expect(headOf(await journal.linesAfter(0))).toEqual({ ...journal.head, seq: 2 });
    expect((await journal.reading().register(register.trouble)).get("books").trouble).toEqual({ reason });
    expect(await journal.append([denial("a")])).toBe("unchanged");
  });

  test("a guard fails if another process has written what it read, and only then", async () => {
    const location = await newDatabase();
    const [one, other] = [await connect(location), await connect(location)];
    const reading = one.journal.reading();
    await reading.topics([denials()]);

    await other.journal.append([denial("a", "unrelated")]);
    expect(await one.journal.append([trouble("first")], [reading])).toBe("appended");
    await other.journal.append([denial("b")]);
    expect(await one.journal.append([trouble("second")], [reading])).toBe("outdated");
    expect(one.journal.head.seq).toBe(3);
  });

  test("appends that arrive together share a transaction, and each is judged as if it came alone", async () => {
    const { journal, db } = await fresh();
    const reading = journal.reading();
    await reading.topics([denials()]);
    const commits = [];
    db.on("query", ({ sql }) => /^commit/i.test(sql) && commits.push(sql));

    const outcomes = await Promise.all([
      journal.append([denial("a")], [reading]),
      journal.append([denial("b")], [reading]),
      journal.append([denial("a")]),
      ...Array.from({ length: 1200 }, (_, i) => journal.append([denial(`many ${i}`)])),
    ]);
    expect(outcomes).toEqual(["appended", "outdated", "unchanged", ...Array(1200).fill("appended")]);
    expect(commits).toHaveLength(1);
  });

  test("a write that fails halfway leaves nothing, and the next succeeds", async () => {
    const { journal, db } = await fresh();
    await db.schema.renameTable("topics", "elsewhere");
    const { message } = await refused(journal.append([denial("private words")]), "storage_unavailable");
    expect(message).not.toContain("private words");
    await db.schema.renameTable("elsewhere", "topics");

    expect(await journal.append([denial("private words")])).toBe("appended");
    expect(headOf(await journal.linesAfter(0)).seq).toBe(1);
  });

  test("processes that start together write one chain, whose indexes equal a rebuild", async () => {
    const world = await createWorld({}, { settings: { database: await newDatabase() }, start: false });
    const replicas = [world, ...(await Promise.all([1, 2].map(() => replicaOf(world).serve())))];
    await world.start();
    await world.lands(await world.ready());
    await world.object(await world.propose());
    const commits = Array.from({ length: 60 }, () => randomBytes(20).toString("hex"));
    const ids = await Promise.all(commits.map((commit, i) => replicas[i % 3].attest(commit)));
    await world.stop();

    await world.sql(async (db, database) => {
      const before = await contentsOf(db);
      expect(before.journal.map(({ unique_id }) => unique_id)).toEqual(expect.arrayContaining(ids));
      await db("topics").where("seq", "<", 10).delete();
      await db("registers").insert({ name: "stray", key: "row", seq: 1 });
      expect(await reindex(database)).toEqual(headOf(before.journal.map(({ line }) => line)));
      expect(await contentsOf(db)).toEqual(before);
    });
  });

  test.each([0, 1, MiB, 2 * MiB + 1])("a blob of %i bytes is kept, and mended when sent again", async (size) => {
    const { db } = await fresh();
    const [blobs, bytes] = [new Blobs(db, "artifact"), randomBytes(size)];
    const [{ digest }] = await Promise.all([blobs.put(bytes), blobs.put(bytes)]);
    expect(await blobs.put(bytes)).toEqual({ digest: sha256(bytes), created: false });
    expect(sha256(await buffer(blobs.read(digest, 1)))).toBe(sha256(bytes.subarray(1)));
    expect(await new Blobs(db, "pack").sizeOf(digest)).toBeUndefined();

    await db("blob_parts").update({ bytes: Buffer.from("damaged") });
    expect(await blobs.isIntact(digest)).toBe(size === 0);
    await blobs.put(bytes);
    expect(await blobs.isIntact(digest)).toBe(true);
  });

  test("a blob that was cut short is not there", async () => {
    const blobs = new Blobs((await fresh()).db, "artifact");
    const bytes = randomBytes(MiB + 1);
    const slice = async (start, end) => (start === 0 ? bytes.subarray(start, end) : Promise.reject(new Error("lost")));
    await refused(blobs.store({ digest: sha256(bytes), size: bytes.length, slice }), "storage_unavailable");
    expect(await blobs.sizeOf(sha256(bytes))).toBeUndefined();
    expect(await blobs.put(bytes)).toMatchObject({ created: true });
  });

  test("memos are kept by topic and key", async () => {
    const { db } = await fresh();
    const [sent, other] = [new Memos(db, "sent"), new Memos(db, "other")];
    for (const [key, value] of [
      ["a", 1],
      ["a", { n: 2 }],
      ["b", 3],
    ])
      await sent.set(key, value);
    await other.set("b", 4);
    await sent.delete("b");
    expect([await sent.all(), await other.get("b"), await sent.get("b")]).toEqual([
      new Map([["a", { n: 2 }]]),
      4,
      undefined,
    ]);
  });

  test("a copy holds everything, and one of a broken chain holds nothing", async () => {
    const [source, copy] = [await fresh(), await fresh()];
    await source.journal.append(Array.from({ length: 600 }, (_, i) => denial(`${i}`)));
    const { digest } = await new Blobs(source.db, "pack").put(randomBytes(9 * MiB));
    await new Memos(source.db, "sent").set("a", 1);

    const [line] = await source.journal.linesAfter(549, 1);
    await source
      .db("journal")
      .where({ seq: 550 })
      .update({ line: `${line} ` });
    expect((await refused(copyDatabase(source.database, copy.database), "journal_broken")).message).toContain("551");
    expect(await copy.db("journal")).toEqual([]);

    await source.db("journal").where({ seq: 550 }).update({ line });
    expect(await copyDatabase(source.database, copy.database)).toEqual(source.journal.head);
    expect(await contentsOf(copy.db)).toEqual(await contentsOf(source.db));
    expect([await new Blobs(copy.db, "pack").isIntact(digest), await new Memos(copy.db, "sent").get("a")]).toEqual([
      true,
      1,
    ]);
    await refused(copyDatabase(source.database, copy.database), "bad_input");
  });

  test("one process leads each side, and hands over when it stops", async () => {
    const { db } = await fresh();
    const gains = [];
    const stand = async (side, slot) => {
      const leadership = await Leadership.stand(db, { side, slot, onGain: () => gains.push(slot) });
      onTestFinished(() => leadership.close());
      return leadership;
    };
    const [first, second, other] = [await stand("api", "a"), await stand("api", "b"), await stand("promoter", "c")];
    expect([first, second, other].map((each) => each.isHeld())).toEqual([true, false, true]);

    const { term } = first;
    await first.close();
    await eventually(() => second.isHeld());
    expect([term.isHeld(), term.signal.aborted, gains]).toEqual([false, true, ["a", "c", "b"]]);
  });

  test("a database from a newer version, or from another program, is refused", async () => {
    const location = await newDatabase();
    const { db } = await connect(location);
    await db("gate_schema").update({ version: 99 });
    expect((await refused(openDatabase("/", location), "config_invalid")).message).toContain("newer version");
    expect(await db("gate_schema")).toEqual([{ version: 99 }]);

    await db.schema.dropTable("gate_schema");
    expect((await refused(openDatabase("/", location), "config_invalid")).message).toContain("not a gate's database");
    expect(await tablesOf(db)).not.toContain("gate_schema");
  });
}

export function sqliteDurability(newDatabase) {
  test("every commit is synced to a write-ahead log", async () => {
    const location = newDatabase();
    await connect(location);
    const { db } = await connect(location);
    expect([await db.raw("pragma journal_mode"), await db.raw("pragma synchronous")]).toEqual([
      [{ journal_mode: "wal" }],
      [{ synchronous: 2 }],
    ]);
  });

  test("a full disk is named as the cause, loses nothing, and is over once there is room", async () => {
    const { journal, db } = await connect(newDatabase());
    await journal.append([denial("kept")]);
    await db.raw("pragma max_page_count = 1");
    const large = [trouble("x".repeat(100_000))];
    expect((await refused(journal.append(large), "storage_unavailable")).message).toContain("disk is full");

    await db.raw("pragma max_page_count = 100000");
    await journal.append(large);
    expect(headOf(await journal.linesAfter(0)).seq).toBe(2);
  });
}
