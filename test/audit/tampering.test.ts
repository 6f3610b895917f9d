import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { verifyExport } from "../../src/audit/verify.ts";
import { jsonDigest } from "../../src/policy/digest.ts";
import { generateKey, publicPart } from "../../src/records/signer.ts";
import { createWorld, finding, REPOSITORY, refused } from "../support/world.ts";
import { Export, land, last, release } from "./support.ts";

const flipped = (bytes, at, bit) => Buffer.from(bytes.with(at % bytes.length, bytes[at % bytes.length] ^ (1 << bit)));

test("any entry or pack that is edited, dropped, repeated or reordered fails verification", async () => {
  const world = await createWorld();
  await land(world);
  await release(world, (await land(world)).candidate);
  await world.object(await world.propose());
  const exported = await Export.of(world);
  await world.stop();
  const { folder } = exported;
  const [lines, packs] = [exported.lines(), folder.packFiles()];
  const originals = new Map([folder.journal, ...packs].map((file) => [file, readFileSync(file)]));
  const alter = (file, at, bit) => writeFileSync(file, flipped(originals.get(file), at, bit));
  const other = (i, by) => (i + 1 + (by % (lines.length - 1))) % lines.length;
  const attacks = {
    edit: (i, at, bit) => exported.write(lines.with(i, flipped(Buffer.from(lines[i]), at, bit))),
    editAnyByte: (_, at, bit) => alter(folder.journal, at, bit),
    drop: (i) => exported.write(lines.toSpliced(i, 1)),
    cut: (i) => exported.write(lines.slice(0, i)),
    repeat: (i, by) => exported.write(lines.toSpliced(by % (lines.length + 1), 0, lines[i])),
    swap: (i, by) => exported.write(lines.with(i, lines[other(i, by)]).with(other(i, by), lines[i])),
    editPack: (i, at, bit) => alter(packs[i % 2], at, bit),
    dropPack: (i) => rmSync(packs[i % 2]),
    swapPacks: (i) => writeFileSync(packs[i % 2], originals.get(packs[1 - (i % 2)])),
  };
  const fails = async (attack, ...how) => {
    attacks[attack](...how);
    await refused(exported.verify(), "not_verified");
    for (const [file, bytes] of originals) writeFileSync(file, bytes);
  };

  for (const i of lines.keys()) for (const attack of ["edit", "drop", "swap"]) await fails(attack, i, i * 31, i % 7);
  const anyAttack = [fc.constantFrom(...Object.keys(attacks)), fc.nat(lines.length - 1), fc.nat(), fc.nat(7)];
  await fc.assert(fc.asyncProperty(...anyAttack, fails), { seed: 6, numRuns: 60 });
  expect(await exported.verify()).toMatchObject({ verified: true, targets: [{ promotions: 2 }] });
});

test("the first fault is the one that is named, with its cause", async () => {
  const world = await createWorld();
  await land(world);
  const exported = await Export.of(world);
  const { folder } = exported;
  const [lines, message] = [
    exported.lines(),
    async (call = exported.verify()) => (await refused(call, "not_verified")).message,
  ];
  const verdict = lines.findIndex((line) => line.includes('"kind":"verdict"'));

  exported.write(lines.with(verdict, lines[verdict].replace('"rita"', '"remy"')).toSpliced(-2, 1));
  expect(await message()).toMatch(new RegExp(`^Entry ${verdict + 1} \\(verdict.*never been enrolled for remy`));
  exported.write(lines.map((line) => `${line}\r`));
  expect(await message()).toContain("CRLF");
  exported.write([...lines, "{"]);
  expect(await message()).toContain(`Line ${lines.length + 1}`);
  exported.write(lines);

  const stranger = [publicPart(generateKey())];
  const { id, keys } = exported.trust();
  expect(await message(verifyExport(folder, { id, keys: { ...keys, api: stranger } }))).toContain("head is not signed");
  expect(await message(verifyExport(folder, { id: "another", keys }))).toContain("head is not signed");
  expect(await message(verifyExport(folder, { id, keys: { ...keys, promoter: stranger } }))).toContain(
    "promoter did not sign",
  );
  writeFileSync(join(folder.packs, "extra.pack"), "PACK");
  expect(await message()).toContain("No intent names");
});

test("a promotion that was correctly signed but broke the policy is caught", async () => {
  const world = await createWorld();
  await world.control("disable", { identity: "rita" });
  await world.control("enable", { identity: "rita" });
  await world.control("freeze");
  await world.control("unfreeze");
  const change = await world.ready({ "src/auth/session.ts": "open\n" });
  await world.approve(change);
  await world.lands(change);
  const exported = await Export.of(world);
  await world.stop();
  const without = (test) => (entries) => entries.filter((entry) => !test(entry));
  const intentOf = (entries) => last(entries, "intent").payload;
  const inRules = (kind, edit) => (entries) => {
    const entry = entries.findLast((each) => each.kind === kind && each.by === "promoter");
    edit(entry.policy ?? entry.identities);
    intentOf(entries)[kind] = jsonDigest(entry.policy ?? entry.identities);
  };
  const keyOf = (identities, name) => identities.find((identity) => identity.name === name).keys[0];

  const forgeries = [
    [without(({ kind }) => kind === "verdict"), "review_missing"],
    [without(({ kind }) => kind === "evidence"), "check_missing"],
    [without(({ kind }) => kind === "approval"), "approval_missing"],
    [without(({ payload }) => payload?.action === "enable"), "review_missing"],
    [without(({ payload }) => payload?.action === "unfreeze"), "during a freeze"],
    [(entries) => void Object.assign(last(entries, "evidence").payload, { exit_code: 1 }), "check_failed"],
    [inRules("policy", (policy) => Object.assign(policy.reviews.correctness, { count: 2 })), "1 of 2"],
    [inRules("policy", (policy) => Object.assign(policy.builders.ada, { paths: ["/docs/"] })), "out_of_scope"],
    [inRules("keys", (identities) => Object.assign(keyOf(identities, "maya"), { revoked: true })), "approval_missing"],
    [(entries) => void Object.assign(intentOf(entries), { policy: "0".repeat(64) }), "a policy other than"],
    [(entries) => void Object.assign(intentOf(entries), { keys: "0".repeat(64) }), "keys other than"],
    [(entries) => void Object.assign(intentOf(entries), { head: { seq: 3, hash: "1".repeat(64) } }), "another journal"],
    [(entries) => void Object.assign(intentOf(entries), { to: change.base }), "not its last change's commit"],
    [(entries) => void Object.assign(intentOf(entries), { from: change.candidate }), "It starts from"],
    [(entries) => void Object.assign(intentOf(entries), { pack: "../head" }), "not the digest of a pack"],
    [(entries) => void intentOf(entries).changes[0].records.pop(), "does not cite"],
    [(entries) => void Object.assign(last(entries, "receipt").payload, { to: change.base }), "other commits"],
    [without(({ kind }) => kind === "intent"), "was not open"],
  ];
  for (const [edit, fault] of forgeries) expect(await exported.faultAfter(edit)).toContain(fault);

  await exported.forge(() => {});
  expect((await exported.verify()).verified).toBe(true);
});

test("no note beside a record, and no control by someone else, can permit anything", async () => {
  const world = await createWorld();
  await world.control("freeze");
  await world.control("unfreeze");
  const objected = await world.propose({ "src/other.ts": "bad\n" });
  await world.object(objected, { findings: [finding({ path: "src/other.ts" })] });
  await world.reject(objected);
  await world.retry(objected, "unit");
  await release(world, (await land(world)).candidate);
  const exported = await Export.of(world);
  await world.stop();
  const change = (find, fields) => (entries) => void Object.assign(find(entries), fields);
  const control = (action) => (entries) => entries.find(({ payload }) => payload?.action === action);
  const proposal = (entries) => last(entries, "proposal");

  const forgeries = [
    [change(control("unfreeze"), { signer: "noor", signAs: "noor" }), "noor was not an operator"],
    [change(control("unfreeze"), { signAs: "noor" }), "never been enrolled for maya"],
    [(entries) => [...entries, control("unfreeze")(entries)], "repeats an earlier entry"],
    [change(control("retry"), { signer: "bo", signAs: "bo" }), "nor the builder"],
    [(entries) => void Object.assign(control("retry")(entries).opens, { last: 9 }), "only an operator could"],
    [change((entries) => entries.find(({ objection }) => objection), { objection: undefined }), "objection noted"],
    [change((entries) => last(entries, "approval"), { fingerprint: "0".repeat(64) }), "another change"],
    [change(proposal, { builder: "bo" }), "another change or builder"],
    [(entries) => void Object.assign(proposal(entries).change.files[0], { path: "README.md" }), "fingerprint noted"],
    [change(proposal, { at: "2020-01-01T00:00:00.000Z" }), "long after it was signed"],
    [change((entries) => last(entries, "release").payload, { commit: objected.candidate }), "never moved the target"],
    [
      (entries) => [
        ...entries,
        {
          ...last(entries, "move"),
          signAs: "promoter",
          payload: { ...last(entries, "move").payload, jti: "2", repository: REPOSITORY },
        },
      ],
      "already followed",
    ],
  ];
  for (const [edit, fault] of forgeries) expect(await exported.faultAfter(edit)).toContain(fault);
});
