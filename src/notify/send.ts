import { createHmac } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Channel, webhookUrl } from "../home/notify-settings.ts";
import { nowInSeconds } from "../records/envelope.ts";
import type { Notice } from "./notices.ts";

/** No error from here quotes an address, a secret or a reply, since it goes to the log. */

const TIMEOUT_SECONDS = 10;

async function run(home: string, argv: string[], body: string): Promise<void> {
  const { runGroup } = await import("../sandbox/process.ts");
  // The gate's own variables may hold the database's password.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(GATE_|PG)/.test(name)));
  const command = { argv, cwd: home, env: env as Record<string, string>, stdin: `${body}\n` };
  const { exitCode, timedOut } = await runGroup({ ...command, timeoutSeconds: TIMEOUT_SECONDS });
  if (timedOut) throw new Error(`the command took more than ${TIMEOUT_SECONDS} s`);
  if (exitCode !== 0) throw new Error(`the command exited with ${exitCode}`);
}

const secretIn = async (home: string, file: string): Promise<string> =>
  (await readFile(join(home, "secrets", "api", file), "utf8")).trim();

async function signatureOf(home: string, file: string, signed: string): Promise<string> {
  const secret = /^whsec_([A-Za-z0-9+/]{32,}={0,2})$/.exec(await secretIn(home, file))?.[1];
  if (!secret) throw new Error(`secrets/api/${file} must hold whsec_ and then at least 24 bytes in base64, as UTF-8`);
  return `v1,${createHmac("sha256", Buffer.from(secret, "base64")).update(signed).digest("base64")}`;
}

async function post(home: string, { url, url_file, secret_file }: Channel, id: string, body: string): Promise<void> {
  const address = url_file ? webhookUrl.safeParse(await secretIn(home, url_file)).data : url;
  if (!address) throw new Error(`secrets/api/${url_file} must hold one http or https address, as UTF-8`);
  const timestamp = String(nowInSeconds());
  const headers = new Headers({ "content-type": "application/json", "webhook-id": id, "webhook-timestamp": timestamp });
  if (secret_file) headers.set("webhook-signature", await signatureOf(home, secret_file, `${id}.${timestamp}.${body}`));
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const reply = await fetch(address, { method: "POST", headers, body, redirect: "manual", signal }).catch((error) => {
    throw new Error(`the receiver cannot be reached: ${error.cause?.code ?? error.name}`);
  });
  await reply.body?.cancel();
  if (!reply.ok) throw new Error(`the receiver answered ${reply.status}`);
}

/** Resolves once the channel has taken the notice. */
export function send(home: string, channel: Channel, notice: Notice): Promise<void> {
  const body = JSON.stringify(notice);
  return channel.command ? run(home, channel.command, body) : post(home, channel, notice.id, body);
}
