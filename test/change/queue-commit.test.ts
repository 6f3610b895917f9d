import { expect, test } from "vitest";
import { queueOn } from "../support/chain.ts";

async function oneStep(style) {
  const { repo, base, member, build } = await queueOn({ one: "1\n" });
  const { tip } = await build(base, [await member("cart-7", { two: "2\n" }, { title: "fix: round totals" })], style);
  return `${tip}\n${repo.git(["cat-file", "commit", tip])}`;
}

// Exports hold these ids, so the format can never change.
test("a merge commit is the same bytes in every mirror", async () => {
  expect(await oneStep("merge")).toMatchInlineSnapshot(`
    "395245603b2708aa90f5fc81fede0cb0a3185191
    tree 98943ec79eb9568ea289c81bcc98a242ab363026
    parent 94cfbae52f197a977f17a36105743fc9cc38e68f
    parent 81c5c6fe2c222b87febe1c82baaf803fa217203b
    author alex <alex@gate.invalid> 1800000000 +0000
    committer promotion-gate <promotion-gate@gate.invalid> 1800000000 +0000

    Merge cart-7: fix: round totals

    Gate-Request: cart-7"
  `);
});

test("a squashed commit is the same bytes in every mirror, and keeps the candidate's author", async () => {
  expect(await oneStep("squash")).toMatchInlineSnapshot(`
    "beae954d6c46bcc495dde9239943e9f1fbc853bf
    tree 98943ec79eb9568ea289c81bcc98a242ab363026
    parent 94cfbae52f197a977f17a36105743fc9cc38e68f
    author Test <test@example.invalid> 1700000001 +0000
    committer promotion-gate <promotion-gate@gate.invalid> 1800000000 +0000

    fix: round totals

    Gate-Request: cart-7
    Gate-Candidate: 81c5c6fe2c222b87febe1c82baaf803fa217203b"
  `);
});

test.each(["merge", "squash"])("no title forges or hides a trailer in a %s", async (style) => {
  const titles = [
    "x\n\nGate-Request: other",
    "x\rGate-Request: other\u2028Signed-off-by: me",
    "Gate-Request: other",
    " \n ",
    "---",
    "# ------------------------ >8 ------------------------",
    "nul\0 escape\x1b[2J half\ud800",
  ];
  const { repo, base, member, build, fsck } = await queueOn({ one: "1\n" });
  const members = [];
  for (const [i, title] of titles.entries()) members.push(await member(`m${i}`, { [i]: "" }, { title }));

  for (const { id, commit } of (await build(base, members, style)).steps) {
    const message = repo.git(["log", "-1", "--format=%B", commit]);
    expect(message.match(/^(Gate-Request|Signed-off-by).*/gm)).toEqual([`Gate-Request: ${id}`]);
    expect(repo.git(["interpret-trailers", "--parse"], `${message}\n`)).toContain(`Gate-Request: ${id}`);
    expect(message).not.toMatch(/[^\n\P{Cc}]/u);
  }
  expect(fsck()).toBe("");
});

test.each([
  ["in Latin-1 is kept as UTF-8", "Zo\xeb <z@example.invalid> 5 +0100", "Zoë <z@example.invalid> 5 +0100"],
  [
    "that fsck refuses gives way to the builder",
    "Zoe z@example.invalid 05",
    "alex <alex@gate.invalid> 1800000000 +0000",
  ],
])("an author %s", async (_, author, expected) => {
  const { repo, base, commit, memberOf, build } = await queueOn({ one: "1\n" });
  const tree = repo.tip(`${commit(base, { two: "2\n" })}^{tree}`);
  const bytes = Buffer.from(`tree ${tree}\nparent ${base}\nauthor ${author}\ncommitter ${author}\n\nx\n`, "latin1");
  const candidate = repo.git(["hash-object", "-w", "--literally", "-t", "commit", "--stdin"], bytes);
  const { tip } = await build(base, [await memberOf("a", base, candidate)], "squash");
  expect(repo.git(["cat-file", "commit", tip])).toContain(`\nauthor ${expected}\n`);
});
