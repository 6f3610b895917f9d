import { GateError } from "../errors.ts";
import type { GateClient } from "./client.ts";
import type { Call } from "./transport.ts";

/** The calls behind gate audit. */

async function* chunksOf(client: GateClient, call: Call): AsyncGenerator<Buffer> {
  const reply = await client.stream(call);
  try {
    yield* reply;
  } catch (cause) {
    const message = `The gate at ${client.url.origin} broke off its reply.`;
    throw new GateError("unreachable", message, "Nothing was changed. Run the command again.", { cause });
  }
}

export const fetchHead = async (client: GateClient): Promise<string> =>
  (await client.json<{ jws: string }>({ path: "/v1/audit/head" })).jws;

export const fetchLines = (client: GateClient, after: number, through: number): AsyncIterable<Buffer> =>
  chunksOf(client, { path: "/v1/audit/journal", query: { after, through } });

/** A line of base64 for each pack that the gate holds. */
export const fetchPacks = (client: GateClient, digests: string[]): AsyncIterable<Buffer> =>
  chunksOf(client, { method: "POST", path: "/v1/audit/packs", body: digests.join("\n") });
