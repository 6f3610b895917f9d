import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { ROUTES } from "../../src/api/routes.ts";
import { SCRAPE_TOKEN, scrape, scrapeText, scrapeWith } from "../support/metrics.ts";
import { eventually } from "../support/processes.ts";
import { MAIN } from "../support/repo.ts";
import { createWorld, refused } from "../support/world.ts";

const TOKEN_FILE = "secrets/api/metrics-token";

test("metrics are off until a scrape token is set, and no other token opens them", async () => {
  const world = await createWorld();
  const statusWith = async (token) => (await scrapeWith(world, token)).status;
  expect(await statusWith()).toBe(404);
  for (const weak of ["", "short\n", `${SCRAPE_TOKEN}\n${SCRAPE_TOKEN}\n`]) {
    world.write(TOKEN_FILE, weak);
    expect(await statusWith(weak.split("\n")[0])).toBe(503);
  }
  world.write(TOKEN_FILE, `\ufeff${SCRAPE_TOKEN}\r\n`);
  expect(await statusWith(SCRAPE_TOKEN)).toBe(200);
  for (const token of [undefined, SCRAPE_TOKEN.slice(1), await world.as("maya").newToken()])
    expect(await statusWith(token)).toBe(401);
  const me = await fetch(`${world.url}/v1/me`, { headers: { authorization: `Bearer ${SCRAPE_TOKEN}` } });
  expect(me.status).toBe(401);
});

test("metrics follow landings, waits, denials, reviews and freezes", async () => {
  const world = await createWorld();
  await scrape(world);
  const landed = await world.propose();
  await world.attest(landed.candidate);
  await world.review(landed, { as: "remy", verdict: "incomplete", execution: { state: "timeout", cost_usd: 0.5 } });
  await world.review(landed, { execution: { state: "completed", cost_usd: 0.25 } });
  await world.lands(landed);
  await world.control("freeze");
  const sensitive = await world.ready({ "src/auth/session.ts": "open\n" });
  await world.ready({ queued: "queued\n" });
  await world.object(await world.propose());
  await refused(world.approve(sensitive, { as: "rita", repository: "made-up" }), "not_permitted");

  const metrics = await scrape(world);
  expect(metrics).toMatchObject({
    "gate_time_to_land_seconds_count books": 1,
    "gate_queue_depth books": 1,
    "gate_waiting_requests books approver": 1,
    "gate_waiting_requests books builder": 1,
    "gate_longest_wait_seconds books runner": 0,
    "gate_denials_total not_permitted rita": 1,
    "gate_reviews_total books remy timeout": 1,
    "gate_reviews_total books rita completed": 4,
    "gate_review_cost_usd_total books rita": 0.25,
    "gate_frozen books": 1,
    "gate_last_bypass_timestamp_seconds books": 0,
  });
  expect(metrics["gate_longest_wait_seconds books approver"]).toBeGreaterThan(0);
  expect(await scrapeText(world)).not.toMatch(/changes_requested|approved|made-up|change-\d/);
});

test("a bypass shows after a restart and a later landing, though nothing scraped before it", async () => {
  const world = await createWorld({}, { settings: { poll_seconds: 0.1 } });
  const pushed = world.remote.commit(MAIN, [world.tip()], { direct: "push\n" });
  await eventually(async () => (await world.as("maya").me()).repositories[0].tip === pushed);
  await world.lands(await world.ready());
  await world.stop();
  await world.start();
  const { at } = (await world.journal()).findLast(({ kind }) => kind === "move");
  expect((await scrape(world))["gate_last_bypass_timestamp_seconds books"]).toBe(Date.parse(at) / 1000);
});

test("a remote that has gone and a policy that was never valid both show", async () => {
  const world = await createWorld({}, { settings: { poll_seconds: 0.1 } });
  world.write("policy/draft.yaml", "version: 1\n");
  renameSync(world.remote.dir, `${world.remote.dir}.gone`);
  await eventually(async () => (await scrape(world))["gate_promoter_trouble books remote_unavailable"]);
  expect(await scrape(world)).toMatchObject({ "gate_policy_invalid draft": 1, "gate_policy_invalid books": 0 });
});

test("a gate is ready only while its database answers", async () => {
  const world = await createWorld({}, { start: false });
  await world.start({ promoter: false });
  const statusOf = async (path) => (await fetch(world.url + path)).status;
  const rename = (from, to) => world.sql((db) => db.schema.renameTable(from, to));
  await rename("journal_head", "away");
  expect([await statusOf("/readyz"), await statusOf("/healthz")]).toEqual([503, 200]);
  await rename("away", "journal_head");
  expect(await statusOf("/readyz")).toBe(200);
});

test("a gate that is stopping is not ready", async () => {
  const readyz = ROUTES.find(({ path }) => path === "/readyz");
  await refused(readyz.handle({ api: { draining: AbortSignal.abort() } }), "draining");
});
