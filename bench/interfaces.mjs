// Each read through each interface, with the usual amount of open work and with ten times that.
// HTTP and MCP are set beside a call that does nothing, and commands beside a Node that does nothing.
// usage: node bench/interfaces.mjs [scale]...
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Bench, COMMAND, REPOSITORY } from "./support/gate.mjs";
import { inParallel, medians, report } from "./support/measure.mjs";

async function compare(tasks, [of, baseline], turns, targets = {}) {
  const [floor, ...times] = await medians([baseline, ...Object.values(tasks)], turns);
  for (const [i, name] of Object.keys(tasks).entries())
    report(`  ${name}`, times[i], { baseline: floor, of, most: targets[name] });
}

/** Some landed changes, many that wait for a person, and one large one with findings. */
async function populate(bench, scale) {
  for (let i = 0; i < 10 * scale; i++) {
    const [change] = await bench.commit([{ [`landed/${i}.txt`]: `${i}\n` }]);
    await bench.makeReady(change);
    await bench.landed(change);
  }
  const waiting = await bench.commit(Array.from({ length: 100 * scale }, (_, i) => ({ [`auth/${i}.ts`]: `${i}\n` })));
  await inParallel(waiting, 16, (change) => bench.makeReady(change));
  const paths = Array.from({ length: 30 * scale }, (_, i) => `auth/wide/${i}.ts`);
  const [wide] = await bench.commit([Object.fromEntries(paths.map((path) => [path, `${path}\n`.repeat(40)]))]);
  await bench.makeReady(wide);
  const findings = paths
    .slice(0, 5 * scale)
    .map((path, i) => ({ severity: "low", path, lines: "7", claim: `Remark ${i}.`, evidence: "Seen." }));
  await bench.as.first.post("verdict", { ...bench.approving(wide), findings });
  return wide;
}

for (const scale of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1, 10]) {
  const bench = await (await Bench.create({ policy: { landing: "queue" } })).serve();
  const change = await populate(bench, scale);
  const { request_id: id } = change;
  console.log(`${10 * scale} landed, ${100 * scale} open, a change of ${30 * scale} files with ${5 * scale} findings`);

  const get = (path) => () => bench.as.person.bytes({ path });
  const [repository, request] = [`/v1/repositories/${REPOSITORY}`, `/v1/repositories/${REPOSITORY}/proposals/${id}`];
  const mcp = new Client({ name: "bench", version: "1" });
  await mcp.connect(
    new StdioClientTransport({ command: process.execPath, args: [COMMAND, "mcp"], env: bench.envOf("builder") }),
  );
  const tool = (name) => async () => {
    const { isError, content } = await mcp.callTool({ name, arguments: { request_id: id } });
    if (isError) throw new Error(content[0].text);
  };
  const calls = {
    "HTTP status": get(request),
    "HTTP list": get("/v1/proposals?limit=100"),
    "HTTP inbox": get("/v1/inbox?limit=100"),
    "HTTP claim, with nothing to do": () => bench.as.ci.claim(),
    "HTTP change pack": get(`${request}/pack`),
    "dashboard request": () =>
      Promise.all([get(`${request}/detail`)(), get(`${request}/findings`)(), get(`${request}/diff`)()]),
    "dashboard queue": get(`${repository}/queue`),
    "dashboard trends": get(`${repository}/trends`),
    "MCP status": tool("status"),
    "MCP findings": tool("findings"),
  };
  await compare(calls, ["/healthz", get("/healthz")], { rounds: 41, warmUp: 10 });
  await mcp.close();

  const trust = join(bench.dir, "trust.json");
  writeFileSync(trust, JSON.stringify(await bench.as.person.gate()));
  const gate =
    (...args) =>
    () =>
      bench.cli("person", args);
  let exports = 0;
  const commands = {
    "gate status": gate("status", id),
    "gate list": gate("list"),
    "gate inbox": gate("inbox"),
    "gate show": gate("show", id),
    "gate fleet": gate("fleet"),
    "gate audit show": gate("audit", "show", id),
    "gate audit export": () => gate("audit", "export", "--out", `export-${++exports}`)(),
    "gate audit verify": gate("audit", "verify", "export-1", "--trust", trust),
  };
  const bareNode = () => once(spawn(process.execPath, ["-e", "0"], { env: bench.envOf("person") }), "exit");
  await compare(commands, ["node -e 0", bareNode], { rounds: 9, warmUp: 1 }, { "gate status": 3 });
  await bench.stop();
}
