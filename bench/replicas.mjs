// Durable verdicts from 32 clients, sent to one API replica and spread over two. The two ways take turns.
// usage: [GATE_DATABASE=an empty PostgreSQL database] node bench/replicas.mjs [verdicts]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { GateClient } from "../dist/index.js";
import { signVerdicts } from "./support/flood.mjs";
import { Bench, COMMAND } from "./support/gate.mjs";
import { inParallel, medians } from "./support/measure.mjs";

const [count, turns] = [Number(process.argv[2] ?? 2000), { warmUp: 1, rounds: 3 }];
const bench = await (await Bench.create()).serve();

const args = [COMMAND, "serve", "--home", bench.home, "--only", "api", "--listen", "127.0.0.1:0"];
const replica = spawn(process.execPath, args, { stdio: ["ignore", "ignore", "pipe"] });
process.once("exit", () => replica.kill("SIGKILL"));
const url = await new Promise((resolve, reject) => {
  createInterface(replica.stderr).on("line", (line) => line.includes('"serving"') && resolve(JSON.parse(line).url));
  replica.once("exit", () => reject(new Error("the second replica did not start")));
});
const clients = [bench.as.first, new GateClient({ url, key: bench.keys.first })];

const verdicts = await signVerdicts(bench, count * clients.length * (turns.warmUp + turns.rounds));
const sendTo = (replicas) => () =>
  inParallel(verdicts.splice(0, count).entries(), 32, ([i, jws]) => clients[i % replicas].send("verdict", jws));
const [one, two] = (await medians([sendTo(1), sendTo(2)], turns)).map((ms) => Math.round((count * 1000) / ms));
console.log(`durable verdicts a second: ${one} with one replica, ${two} with two`);

replica.kill();
await Promise.all([once(replica, "exit"), bench.stop()]);
