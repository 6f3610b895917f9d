import { expect, test } from "vitest";
import { createWorld, refused } from "../support/world.ts";

test("each record, denial, job and failed call has its line, and no line has a token or a signature", async () => {
  const world = await createWorld({}, { start: false });
  const gate = await world.serve();
  const change = await world.propose();
  await world.attest(change.candidate);
  const job = await world.as("rita").json({ method: "POST", path: "/v1/jobs/claim" });
  await refused(world.approve(change, { as: "rita" }), "not_permitted");
  await refused(world.status(change, { as: "guest" }), "not_found");
  const token = await world.as("maya").newToken();
  for (const path of [`/${token}`, `/v1/me?token=${token}`, `/v1/repositories/${token}/queue`])
    await fetch(world.url + path, { headers: { authorization: `Bearer ${token}x` } });
  const { stderr } = await gate.kill("SIGTERM");

  const lines = stderr
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const about = { repository: "books", request_id: change.id };
  expect(lines.filter(({ request_id }) => request_id)).toMatchObject([
    { ...about, msg: "record accepted", kind: "proposal", identity: "ada", commit: change.candidate },
    { ...about, msg: "job leased", job: job.id, identity: "rita" },
    { ...about, msg: "record denied", kind: "approval", identity: "rita", code: "not_permitted" },
    { ...about, msg: "call refused", identity: "guest", status: 404 },
  ]);
  expect(lines.filter(({ msg }) => msg === "call refused")).toHaveLength(5);
  expect(stderr).not.toMatch(/eyJ|[\w-]{80}/);
});
