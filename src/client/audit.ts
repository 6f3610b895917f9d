import { GateError } from "../errors.ts";
import type { AuditLog, Envelope, Exposure, Stories } from "../views/audit.ts";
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

type Query = NonNullable<Call["query"]>;

const repositoryPath = (repository: string): string => `/v1/repositories/${encodeURIComponent(repository)}`;

export const fetchLog = (client: GateClient, query: Query): Promise<AuditLog> =>
  client.json({ path: "/v1/audit/log", query });

export const fetchExposure = (client: GateClient, identity: string, query: Query): Promise<Exposure> =>
  client.json({ path: `/v1/audit/exposure/${encodeURIComponent(identity)}`, query });

export const fetchStories = (client: GateClient, repository: string, query: Query): Promise<Stories> =>
  client.json({ path: `${repositoryPath(repository)}/stories`, query });

export const fetchAttestation = (client: GateClient, repository: string, commit: string): Promise<Envelope> =>
  client.json({ path: `${repositoryPath(repository)}/commits/${encodeURIComponent(commit)}/attestation` });
