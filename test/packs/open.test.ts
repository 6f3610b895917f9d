import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { packOf } from "../../src/git/pack.ts";
import { openPack } from "../../src/packs/open.ts";
import { writableMirror } from "../change/support.ts";
import { numbered } from "../support/repo.ts";

/** Three versions of one file, which pack as deltas. */
async function versions() {
  const { repo, mirror, commit } = await writableMirror();
  const texts = [1, 2, 3].map((line) => numbered(30, { [line]: "edited" }));
  const commits = [];
  for (const text of texts) commits.push(commit(commits.slice(-1), { a: text }));
  const oids = commits.map((oid) => repo.tip(`${oid}:a`));
  return { repo, mirror, commits, texts, oids, pack: await packOf(mirror, oids) };
}

const sealed = (body) => Buffer.concat([body, createHash("sha1").update(body).digest()]);

async function contents(pack, oids) {
  const source = await openPack(pack);
  return Promise.all(oids.map(async (oid) => String((await source.read(oid)).bytes)));
}

test("a pack gives the objects that were asked for, and no others", async () => {
  const { mirror, commits, texts, oids, pack } = await versions();
  expect(await contents(pack, oids)).toEqual(texts);
  await expect(contents(pack, [commits[0]])).rejects.toThrow(`lacks object ${commits[0]}`);
  await expect(contents(await packOf(mirror, []), oids)).rejects.toThrow("lacks object");
  await expect(packOf(mirror, ["1".repeat(40)])).rejects.toMatchObject({ code: "git_failed" });
});

test("a pack that is cut anywhere is refused, even with a fresh checksum", async () => {
  const { pack } = await versions();
  for (let length = 0; length < pack.length - 20; length++) {
    await expect(openPack(pack.subarray(0, length))).rejects.toMatchObject({ code: "object_invalid" });
    await expect(openPack(sealed(pack.subarray(0, length)))).rejects.toMatchObject({ code: "object_invalid" });
  }
});

test("an altered byte never passes other content off under an id", async () => {
  const { texts, oids, pack } = await versions();
  for (let at = 0; at < pack.length - 20; at++) {
    const altered = Buffer.from(pack);
    altered[at] ^= 1 << (at % 8);
    await expect(openPack(altered)).rejects.toThrow("checksum");
    const outcome = await contents(sealed(altered.subarray(0, -20)), oids).catch((error) => error.code);
    expect([texts, "object_invalid"]).toContainEqual(outcome);
  }
});

test("a pack that leans on objects from elsewhere is refused", async () => {
  const { mirror, commits } = await versions();
  const input = `${commits[2]}\n^${commits[1]}\n`;
  const { stdout } = await mirror.git.run(["pack-objects", "--stdout", "--revs", "--thin"], { input });
  await expect(openPack(stdout)).rejects.toThrow("declares 3 objects, of which 2 can be read");
});
