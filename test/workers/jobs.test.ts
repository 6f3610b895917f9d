import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { GateClient } from "../../src/client/client.ts";
import { generateKey } from "../../src/records/signer.ts";
import { startWorker } from "../../src/workers/jobs.ts";
import { deliver } from "../../src/workers/jobs-retry.ts";

const HOLD = Symbol("the reply is held");
const DROP = Symbol("the connection is cut");
const refusal = (status, code) => ({ status, code, detail: code, remedy: "None." });
const job = (id) => ({ id, kind: "check", expires_at: new Date(Date.now() + 60_000).toISOString() });
const eventually = (assertion) => vi.waitFor(assertion, { timeout: 30_000 });
const untilUnwanted = (_, signal) => once(signal, "abort").then(() => signal.throwIfAborted());

/** A worker, and a server that gives each path its scripted replies: faults that a real gate cannot be made to have. */
async function scripted(replies, work, parallel = 1) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const path = request.url.replace(/^\/v1\/|\?.*/g, "");
    calls.push({ method: request.method, path, body: await text(request) });
    const fixed = path === "gate" || request.method === "DELETE";
    const reply = fixed ? { id: "gate" } : (replies[path]?.shift() ?? HOLD);
    if (reply === DROP) response.destroy();
    else if (reply !== HOLD) {
      // No connection is kept, or the client would take a cut for a stale one and call again by itself.
      const headers = { "content-type": "application/json", connection: "close" };
      response.writeHead(reply.status ?? 200, headers).end(JSON.stringify(reply));
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const client = new GateClient({ url: `http://127.0.0.1:${server.address().port}`, key: generateKey() });
  const events = [];
  const onEvent = (event) => events.push([event.type, event.job?.id].join(" ").trim());
  const worker = startWorker({
    client,
    kind: "check",
    parallel,
    onEvent,
    work: (j, signal) => work(j, signal, client),
  });
  onTestFinished(async () => {
    await worker.stop();
    server.close();
    server.closeAllConnections();
  });
  const handedBack = () => calls.filter(({ method }) => method === "DELETE").map(({ path }) => path);
  return { worker, events, calls, handedBack };
}

test("keeps claiming through an outage and a refusal", async () => {
  const claims = [DROP, refusal(403, "identity_disabled"), job("a")];
  const { events } = await scripted({ "jobs/claim": claims }, async () => {});
  await eventually(() => expect(events).toEqual(["fault", "fault", "claimed a"]));
});

test("hands a job back after a fault of its own, and takes the next", async () => {
  const work = async ({ id }) => expect(id).toBe("b");
  const { events, handedBack } = await scripted({ "jobs/claim": [job("a"), job("b")] }, work);
  await eventually(() => expect(events).toEqual(["claimed a", "fault a", "claimed b"]));
  expect(handedBack()).toEqual(["jobs/a"]);
});

test.each([
  ["cancels it", { cancelled: true }],
  ["disables the worker", refusal(403, "identity_disabled")],
])("a job outlasts a lost heartbeat, and stops when the gate %s", async (_, reply) => {
  const heartbeats = [DROP, reply];
  const { events } = await scripted({ "jobs/claim": [job("a")], "jobs/a/heartbeat": heartbeats }, untilUnwanted);
  await eventually(() => expect(events).toEqual(["claimed a", "cancelled a"]));
  expect(heartbeats).toEqual([]);
});

test("draining finishes the job in hand and claims no other", async () => {
  const finish = new AbortController();
  const work = (_, signal) => once(finish.signal, "abort").then(() => signal.throwIfAborted());
  const { worker, events, handedBack } = await scripted({ "jobs/claim": [job("a"), job("b")] }, work);
  await eventually(() => expect(events).toEqual(["claimed a"]));
  const drained = worker.drain();
  finish.abort();
  await drained;
  expect([events, handedBack()]).toEqual([["claimed a"], []]);
});

test("stopping hands back every job in hand, and no more are held than asked", async () => {
  const { worker, events, handedBack } = await scripted({ "jobs/claim": ["a", "b", "c"].map(job) }, untilUnwanted, 2);
  await eventually(() => expect(events).toHaveLength(2));
  await worker.stop();
  expect(handedBack().sort()).toEqual(["jobs/a", "jobs/b"]);
});

test("a record whose reply is lost is sent again, byte for byte", async () => {
  const replies = { "jobs/claim": [job("a")], evidence: [DROP, refusal(503, "storage_unavailable"), { id: "x" }] };
  const { worker, calls, events } = await scripted(replies, (_, signal, client) =>
    deliver(client, "evidence", {}, signal),
  );
  await eventually(() => expect(replies.evidence).toEqual([]));
  await worker.drain();
  const bodies = calls.filter(({ path }) => path === "evidence").map(({ body }) => body);
  expect([new Set(bodies).size, events]).toEqual([1, ["claimed a"]]);
});
