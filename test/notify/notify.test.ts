import { createHmac, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { startApi } from "../../src/api/start.ts";
import { Home } from "../../src/home/home.ts";
import { notifySettings } from "../../src/home/notify-settings.ts";
import { inert } from "../../src/notify/notices.ts";
import { eventually } from "../support/processes.ts";
import { MAIN } from "../support/repo.ts";
import { createWorld } from "../support/world.ts";

const SENSITIVE = (n) => ({ "src/auth/session.ts": `edit ${n}\n` });

/** A webhook's receiver, which answers with `status`. */
async function receiver() {
  const state = { status: 204, calls: [] };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    state.calls.push({ headers: request.headers, body, status: state.status, ...JSON.parse(body) });
    response.writeHead(state.status).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  state.url = `http://127.0.0.1:${server.address().port}/hook`;
  state.types = () => state.calls.map(({ type }) => type);
  state.hears = (type, count = 1) => eventually(() => state.calls.filter((call) => call.type === type)[count - 1]);
  return state;
}

test("a person is called once for each revision, across restarts and replicas, and only when nothing else is missing", async () => {
  const hook = await receiver();
  const world = await createWorld({}, { settings: { notify: { chat: { url: hook.url } } } });
  await world.lands(await world.ready());
  await world.attest((await world.propose(SENSITIVE(0))).candidate);
  const change = await world.ready(SENSITIVE(1));
  expect((await hook.hears("person_needed")).data).toMatchObject({
    ...change.subject,
    revision: 1,
    approvals: ["maintainers"],
  });

  await world.stop("api");
  await world.start({ promoter: false });
  const replica = await startApi(new Home(world.home), { listen: "127.0.0.1:0" });
  onTestFinished(() => replica.stop());
  await world.submit(change, { title: "The same revision" });
  await world.ready(SENSITIVE(2), { id: change.id });
  await hook.hears("person_needed", 2);
  await world.control("freeze");
  await hook.hears("freeze");
  expect(hook.calls.map(({ type, data }) => data.revision ?? type)).toEqual([1, 2, "freeze"]);
});

test("a failing receiver holds nothing, and is tried again under the same signed id after a restart", async () => {
  const [hook, secret] = [await receiver(), randomBytes(24)];
  const notify = { chat: { url_file: "chat.url", secret_file: "chat.secret" } };
  const world = await createWorld({}, { settings: { notify } });
  world.write("secrets/api/chat.url", `\ufeff${hook.url}\r\n`);
  world.write("secrets/api/chat.secret", `whsec_${secret.toString("base64")}\r\n`);
  hook.status = 503;
  const change = await world.ready(SENSITIVE(1));
  const first = await hook.hears("person_needed");
  await world.approve(change);
  await world.lands(change);

  await world.stop("api");
  hook.status = 200;
  await world.start({ promoter: false });
  const { headers, body } = await eventually(() => hook.calls.find(({ status }) => status === 200));
  expect([headers["webhook-id"], body]).toEqual([first.headers["webhook-id"], first.body]);
  const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
  expect(headers["webhook-signature"]).toBe(`v1,${createHmac("sha256", secret).update(signed).digest("base64")}`);
});

test("a command reads each alarm on its standard input, whatever another channel does", async () => {
  const notify = { broken: { command: ["no-such-program"] }, log: { command: ["sh", "-c", "cat >> notices"] } };
  const world = await createWorld(
    { override: { signers: ["maya", "noor"], count: 2 } },
    { settings: { notify, poll_seconds: 0.1 } },
  );
  const file = join(world.home, "notices");
  const read = () => (existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1).map(JSON.parse) : []);
  const hears = (type) => eventually(() => read().find((notice) => notice.type === type));
  const [start, reason] = [world.tip(), '$(touch pwned) "<!channel>"'];

  await world.post("maya", "override", { ...(await world.propose()).subject, reason });
  expect(await hears("override")).toMatchObject({
    data: { by: "maya", reason },
    text: expect.not.stringContaining("<"),
  });
  const pushed = world.remote.commit(MAIN, [start], { "direct.txt": "x\n" });
  expect((await hears("bypass")).data).toMatchObject({ from: start, to: pushed, freezes: false });
  world.remote.git(["update-ref", MAIN, start]);
  expect((await hears("rewind")).data).toMatchObject({ to: start, freezes: true });
  expect(read().map(({ type }) => type)).toEqual(["override", "bypass", "rewind"]);
});

test("a database that was rolled back is announced", async () => {
  const hook = await receiver();
  const world = await createWorld({}, { settings: { notify: { chat: { url: hook.url } } } });
  await world.stop();
  world.write("secrets/promoter/witness.json", { head: { seq: 900, hash: "a".repeat(64) }, operators: {} });
  await world.start();
  expect((await hook.hears("rollback")).text).toContain(`gate accept-rollback ${"a".repeat(64)}`);
});

test.each([
  "<!channel> <@U123> <https://evil.example|here>",
  "@everyone @here #general ~town-square",
  "[click](https://evil.example) www.evil.example evil。example a@evil.example",
  "first\nsecond\u202e",
])("chat text cannot mention, link or break its line: %j", (given) => {
  expect(inert(given)).not.toMatch(/[<>\n\u202e]|[@#~.。]\w|:\/\/|\]\(/);
});

test.each([
  {},
  { command: ["a"], url: "https://example.com" },
  { command: ["a"], secret_file: "s" },
  { url: "https://user:secret@example.com" },
  { url: "file:///etc/passwd" },
  { url_file: "../promoter/key.jwk" },
])("the channel %j is refused", (channel) => {
  expect(notifySettings.safeParse({ chat: channel }).success).toBe(false);
});
