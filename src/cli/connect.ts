import { GateClient } from "../client/client.ts";
import { GateError } from "../errors.ts";
import { isEncrypted, readPrivateKey } from "../home/private-key.ts";
import type { PassphraseSource } from "./prompt.ts";

/** The options that `GateCommand.connected` adds. */
export interface Connection extends PassphraseSource {
  url?: string;
  key?: string;
}

/** A client for the gate and key that the user named. An encrypted key is opened only when something must be signed. */
export async function connect(options: Connection): Promise<GateClient> {
  const { url, key: file } = options;
  if (!url) throw new GateError("usage", "No gate is named.", "Set GATE_URL, or give --url");
  if (!file) {
    throw new GateError("usage", "No key is named.", "Set GATE_KEY to the file that gate key new wrote, or give --key");
  }
  const allowHttp = process.env.GATE_ALLOW_HTTP === "1";
  const key = await readPrivateKey(file);
  if (!isEncrypted(key)) return new GateClient({ url, allowHttp, key });

  const { cachedToken } = await import("../client/token-cache.ts");
  return new GateClient({
    url,
    allowHttp,
    key: async () => (await import("./prompt.ts")).unlock(key, file, options),
    token: (client) => cachedToken(client, key),
  });
}
