import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { expect, test } from "vitest";
import { sha256 } from "../../src/digest.ts";
import { LIMITS } from "../../src/limits.ts";
import { eventually } from "../support/processes.ts";
import { hasLogged } from "../support/replicas.ts";
import { createWorld, refused } from "../support/world.ts";

const upload = (world, digest, body, headers) =>
  world.as("ci").json({ method: "PUT", path: `/v1/artifacts/${digest}`, body, headers });

test("SIGTERM lets an upload and a push finish, and ends a long poll", async () => {
  const world = await createWorld({}, { http: true, start: false });
  const gate = await world.serve();
  const [waiting, landing] = [await world.propose({ "a.txt": "a" }), await world.propose()];
  const poll = world.status(waiting, { wait: 300 });
  const body = new PassThrough();
  const uploading = upload(world, sha256("two halves"), body);
  body.write("two ");
  await new Promise((pushed) => {
    world.server.beforeReply = async (sent) => {
      if (!sent.includes("report-status")) return;
      process.kill(gate.pid, "SIGTERM");
      await poll;
      pushed();
    };
    world.satisfy(landing);
  });
  body.end("halves");

  expect([(await poll).state, await uploading, (await gate.done).code]).toEqual([
    "waiting",
    { sha256: sha256("two halves") },
    0,
  ]);
  expect((await world.journal()).filter(({ kind }) => kind === "receipt")).toHaveLength(1);
});

test("a lone gate that was killed leads again before it serves, from the same slots", async () => {
  const world = await createWorld({}, { start: false });
  await (await world.serve()).kill();
  const gate = await world.serve();
  await hasLogged(gate, "serving");
  expect(gate.output.stderr.split('"serving"')[0].match(/"slot":1,"msg":"leading"/g)).toHaveLength(2);
});

test("an upload past the limit, with the wrong digest or broken off leaves nothing behind", async () => {
  const world = await createWorld();
  const digest = sha256("right");
  const announced = new PassThrough();
  announced.write("r");
  await refused(upload(world, digest, announced, { "content-length": `${LIMITS.artifactBytes + 1}` }), "too_large");
  announced.destroy(new Error("given up"));
  const part = randomBytes(2 ** 20);
  await refused(
    upload(world, digest, Readable.from(Array(LIMITS.artifactBytes / part.length + 1).fill(part))),
    "too_large",
  );
  await refused(upload(world, digest, "wrong"), "digest_mismatch");
  const broken = new PassThrough();
  const breaking = refused(upload(world, digest, broken), "unreachable");
  broken.write("ri");
  await world.as("ci").me();
  broken.destroy(new Error("given up"));
  await breaking;

  expect(await world.sql((db) => db("blobs"))).toEqual([]);
  await eventually(() => readdirSync(join(world.home, "data/api/1")).length === 0);
});
