import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { GateClient } from "../../client/client.ts";
import { GateError } from "../../errors.ts";
import { enrolment, usualKind } from "../../home/enrol.ts";
import { initHome } from "../../home/init.ts";
import { starterPolicy } from "../../home/init-policy.ts";
import { writePrivateKey } from "../../home/private-key.ts";
import type { Role } from "../../records/fields.ts";
import { generateKey } from "../../records/signer.ts";
import { Shop } from "./shop.ts";

export const REPOSITORY = "shop";
export const GATE = fileURLToPath(new URL("../main.js", import.meta.url));

const CAST = {
  alex: ["builder"],
  blair: ["builder"],
  "review-bot": ["reviewer"],
  ci: ["runner"],
  dana: ["approver", "operator"],
} satisfies Record<string, Role[]>;

const START_SECONDS = 60;

export type Actor = keyof typeof CAST;

/** A home, a repository and everyone's keys, made as gate init and gate key new make them. */
export interface Stage {
  dir: string;
  url: string;
  shop: Shop;
  as: Record<Actor, GateClient>;
}

export const keyOf = ({ dir }: Pick<Stage, "dir">, actor: string): string => join(dir, `${actor}.jwk`);

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

export async function setStage(dir: string): Promise<Stage> {
  const [home, remote, url] = [
    join(dir, "home"),
    join(dir, `${REPOSITORY}.git`),
    `http://127.0.0.1:${await freePort()}`,
  ];
  const shop = await Shop.create(remote);
  initHome(home, "demo", starterPolicy({ remote }));
  const clients: [string, GateClient][] = [];
  for (const [name, roles] of Object.entries<Role[]>(CAST)) {
    const key = generateKey();
    await writePrivateKey(keyOf({ dir }, name), key);
    for (const pending of enrolment(home, { name, roles, kind: usualKind(roles) }, key, [REPOSITORY])) pending.write();
    clients.push([name, new GateClient({ url, key })]);
  }
  return { dir, url, shop, as: Object.fromEntries(clients) as Stage["as"] };
}

const isRunning = (child: ChildProcess): boolean => child.exitCode === null && child.signalCode === null;

/** Starts gate serve, with its log in a file. */
export function startGate({ dir, url, as }: Stage): { ready: Promise<void>; stop(): Promise<void> } {
  const logFile = join(dir, "gate.log");
  const log = openSync(logFile, "a");
  // With an environment of its own, no setting meant for a real gate can reach this one.
  const gate = spawn(process.execPath, [GATE, "serve", "--home", join(dir, "home"), "--listen", new URL(url).host], {
    stdio: ["ignore", log, log],
    env: { PATH: process.env.PATH, TMPDIR: process.env.TMPDIR },
  });
  closeSync(log);

  async function ready(): Promise<void> {
    for (const end = Date.now() + START_SECONDS * 1000; isRunning(gate) && Date.now() < end; await sleep(50)) {
      if (await as.dana.me().catch(() => undefined)) return;
    }
    const problem = `The demo's gate did not start. Its log ends:\n${readFileSync(logFile, "utf8").slice(-2000)}`;
    throw new GateError("unreachable", problem.trimEnd(), "The demo needs Node 20.20 and git 2.39, or later.");
  }

  async function stop(): Promise<void> {
    if (isRunning(gate) && gate.kill()) await once(gate, "exit");
  }
  return { ready: ready(), stop };
}
