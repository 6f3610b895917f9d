import { describe, expect, test } from "vitest";
import { eventually } from "../support/processes.ts";
import { MAIN } from "../support/repo.ts";
import { createWorld, REPOSITORY, refused } from "../support/world.ts";

const QUICK = { settings: { poll_seconds: 0.1 } };
const movesOf = async (world) =>
  (await world.journal())
    .filter(({ kind }) => kind === "move")
    .map(({ jws }) => JSON.parse(Buffer.from(jws.split(".")[1], "base64url")));
const holdsOf = async (world) => (await world.as("maya").me()).repositories[0].holds.map(({ code }) => code);

test("a freeze survives a restart, and the operator who set it", async () => {
  const world = await createWorld();
  world.enrol("noor", { roles: ["approver", "operator"] });
  await world.control("freeze", { as: "noor" });
  world.enrol("noor", { keys: [] });
  const change = await world.ready();
  await world.stop();
  await world.start();
  await world.held(change, "frozen");
  await world.control("unfreeze", { repository: REPOSITORY });
  await world.lands(change);
});

test("an unfreeze stands after its operator has left", async () => {
  const world = await createWorld({}, { start: false });
  world.enrol("noor", { roles: ["approver", "operator"] });
  await world.start();
  await world.control("freeze", { as: "noor" });
  await world.control("unfreeze", { as: "noor" });
  await world.stop();
  world.enrol("noor", { keys: [] });
  await world.start();
  await world.lands(await world.ready());
});

test("disabling suspends what an identity or a role permitted, and enabling restores it", async () => {
  const world = await createWorld();
  const change = await world.propose();
  await world.review(change);
  await world.control("disable", { role: "reviewer" });
  await world.attest(change.candidate);
  await world.held(change, "review_missing");
  await refused(world.review(change, { as: "remy" }), "identity_disabled");
  await refused(world.status(change, { as: "rita" }), "identity_disabled");

  await world.control("disable", { identity: "ada" });
  await world.control("enable", { role: "reviewer" });
  await world.held(change, "identity_disabled");
  await world.control("enable", { identity: "ada" });
  await world.lands(change);
});

test("a control that names nothing real, or would lock every operator out, is refused", async () => {
  const world = await createWorld();
  await refused(world.control("freeze", { repository: "boks" }), "not_found");
  await refused(world.control("disable", { identity: "rit" }), "not_found");
  await refused(world.retry(await world.propose(), "maintainers"), "not_found");
  await refused(world.control("disable", { role: "operator" }), "not_permitted");
  await refused(world.control("disable", { identity: "maya" }), "not_permitted");
});

describe("a target that moves outside the gate", () => {
  test("is journaled as a bypass while nothing is being proposed, and the gate goes on", async () => {
    const world = await createWorld({}, QUICK);
    const [from, to] = [world.tip(), world.remote.commit(MAIN, [world.tip()], { "hotfix.txt": "x\n" })];
    await eventually(async () => (await movesOf(world)).length > 1);
    expect(await movesOf(world)).toMatchObject([{ move: "adopted" }, { move: "bypass", from, to, freezes: false }]);
    await world.lands(await world.ready());
  });

  test("is seen by the fresh fetch, before any poll", async () => {
    const world = await createWorld({ on_bypass: "freeze" }, { settings: { poll_seconds: 3600 } });
    const change = await world.propose();
    world.remote.commit(MAIN, [world.tip()], { "hotfix.txt": "x\n" });
    await world.satisfy(change);
    await world.held(change, "frozen");
    await world.held(change, "base_stale");
  });

  test("freezes the repository if it was rewound, and unfreezing adopts whatever the tip is by then", async () => {
    const world = await createWorld({}, { settings: { poll_seconds: 3600 } });
    const start = world.tip();
    await world.lands(await world.ready());
    world.remote.commit(MAIN, [start], { "rewritten.txt": "1\n" });
    expect((await world.held(await world.ready(), "frozen")).reason).toContain("was rewound");
    await world.stop("promoter");
    await world.startPromoter();

    world.remote.git(["update-ref", MAIN, start]);
    await world.control("unfreeze", { repository: REPOSITORY });

    await world.lands(await world.ready());
  });
});

describe("an invalid policy", () => {
  test("lands nothing and takes no proposals, while other records go by the last valid one, even after a restart", async () => {
    const world = await createWorld();
    const change = await world.propose();
    world.setPolicy({ requires: [] });
    await world.stop();
    await world.start();

    await world.satisfy(change);

    expect((await world.held(change, "config_invalid")).reason).toMatch(/books\.yaml:\d+.*requires/);
    await refused(world.propose(), "config_invalid");
    world.setPolicy();
    await world.lands(change);
  });

  test("shows among the repository's holds", async () => {
    const world = await createWorld();
    world.setPolicy({ require: ["unit"] });
    expect(await holdsOf(world)).toEqual(["config_invalid"]);
  });
});

test("only a commit that the gate made the tip can be released", async () => {
  const world = await createWorld();
  const release = (commit, as = "deploy") =>
    world.post(as, "release", { repository: REPOSITORY, commit, environment: "production" });
  const middle = world.push({ "a.txt": "a\n" }).candidate;
  const change = await world.propose({ "b.txt": "b\n" }, { parents: [middle] });
  await refused(release(change.base), "not_promoted");
  await refused(release(change.candidate), "not_promoted");
  await world.lands(await world.satisfy(change));
  await refused(release(middle), "not_promoted");
  await refused(release(change.candidate, "ci"), "not_permitted");
  await release(change.candidate);
});
