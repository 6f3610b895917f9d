import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { sha256 } from "../digest.ts";
import { GateError } from "../errors.ts";
import { isLoopback } from "../loopback.ts";
import { COLLECTIONS, nowInSeconds, peek } from "../records/envelope.ts";
import type { Fields, Kind, Payload } from "../records/schemas.ts";
import { type PrivateJwk, type Signer, signerOf } from "../records/signer.ts";
import type { Detail, EvidenceList } from "../views/detail.ts";
import type { Accepted, GateInfo, Me } from "../views/gate.ts";
import type { Heartbeat, Job, Queue } from "../views/jobs.ts";
import type { State, Status, StatusList } from "../views/status.ts";
import { bodyOf, type Call, exchange, gateAt, jsonOf } from "./transport.ts";

export interface ClientOptions {
  url: string;
  /** The caller's private key, or a way to get it. A function is called once, when something must first be signed. */
  key: PrivateJwk | (() => Promise<PrivateJwk>);
  /** Supplies access tokens in place of the client's own, so that reading needs no key. */
  token?: (client: GateClient) => Promise<string>;
  /** Allows plain HTTP to a host other than this one, where anyone on the way can take the token. */
  allowHttp?: boolean;
}

export interface RequestKey {
  repository: string;
  request_id: string;
}

interface Waiting {
  /** Seconds for which the gate may hold the reply. */
  wait?: number;
  signal?: AbortSignal;
}

export interface ListOptions {
  repository?: string;
  request_id?: string;
  source_ref?: string;
  /** `open` by default. */
  state?: State | "open" | "closed";
  limit?: number;
  cursor?: string;
}

const TOKEN_SECONDS = 3600;
/** A worker that is stopping does not wait long for this: the lease runs out anyway. */
const GIVE_BACK_MS = 3000;

const repositoryPath = (repository: string): string => `/v1/repositories/${encodeURIComponent(repository)}`;

export const requestPath = ({ repository, request_id }: RequestKey): string =>
  `${repositoryPath(repository)}/proposals/${encodeURIComponent(request_id)}`;

function parseUrl({ url, allowHttp }: ClientOptions): URL {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol)) {
    throw new GateError("usage", `${url} is not an http or https address.`, "Give one such as http://127.0.0.1:8470");
  }
  if (parsed.protocol === "http:" && !isLoopback(parsed.hostname) && !allowHttp) {
    throw new GateError(
      "usage",
      `${parsed.origin} is plain HTTP to another host, which would expose the access token.`,
      "Use https. On a network that you trust, set GATE_ALLOW_HTTP=1 (allowHttp in the client).",
    );
  }
  return parsed;
}

/** The gate's API, typed. A refusal is thrown as a GateError with the gate's code, message and remedy. */
export class GateClient {
  readonly url: URL;
  readonly #options: ClientOptions;
  #signer?: Promise<Signer>;
  #gate?: Promise<GateInfo>;
  #token?: { jws: string; renewAt: number };

  constructor(options: ClientOptions) {
    this.url = parseUrl(options);
    this.#options = options;
  }

  /** The gate's id and public keys. */
  gate(): Promise<GateInfo> {
    this.#gate ??= gateAt(this.url).catch((error) => {
      this.#gate = undefined;
      throw error;
    });
    return this.#gate;
  }

  async sign<K extends Kind>(kind: K, fields: Fields<K>): Promise<string> {
    return (await this.#loadSigner()).sign(kind, (await this.gate()).id, fields);
  }

  /** Posts a signed record. Sending the same one again is safe: it changes nothing. */
  async send(kind: Kind, jws: string): Promise<Accepted> {
    const headers = { "content-type": "application/jose" };
    return jsonOf(
      this.url,
      await exchange(this.url, { method: "POST", path: `/v1/${COLLECTIONS[kind]}`, headers, body: jws }),
    );
  }

  /** Signs and posts a record, which is durable by the time this returns. */
  async post<K extends Kind>(kind: K, fields: Fields<K>): Promise<{ id: string; record: Payload<K> }> {
    const jws = await this.sign(kind, fields);
    const { id } = await this.send(kind, jws);
    return { id, record: peek(jws).payload as Payload<K> };
  }

  async newToken(seconds = TOKEN_SECONDS): Promise<string> {
    const [signer, { id }] = await Promise.all([this.#loadSigner(), this.gate()]);
    const iat = nowInSeconds();
    return signer.sign("access", id, { iat, exp: iat + seconds });
  }

  /** An access token with plenty of life left. */
  async token(): Promise<string> {
    if (this.#options.token) return this.#options.token(this);
    if (!this.#token || nowInSeconds() >= this.#token.renewAt) {
      this.#token = { jws: await this.newToken(), renewAt: nowInSeconds() + TOKEN_SECONDS / 2 };
    }
    return this.#token.jws;
  }

  /** Any call that takes a token, with its reply still to be read. */
  async stream(call: Call): Promise<IncomingMessage> {
    return exchange(this.url, { ...call, headers: { ...call.headers, authorization: `Bearer ${await this.token()}` } });
  }

  async json<T>(call: Call): Promise<T> {
    return jsonOf(this.url, await this.stream(call));
  }

  async bytes(call: Call): Promise<Buffer> {
    return bodyOf(this.url, await this.stream(call));
  }

  me(): Promise<Me> {
    return this.json({ path: "/v1/me" });
  }

  /** With `wait`, returns once the request is promoted, blocked or withdrawn, or only a person is missing. */
  status(request: RequestKey, { wait, signal }: Waiting = {}): Promise<Status> {
    return this.json({ path: requestPath(request), query: { wait }, signal });
  }

  detail(request: RequestKey): Promise<Detail> {
    return this.json({ path: `${requestPath(request)}/detail` });
  }

  /** The commits, trees and blobs of one revision's change, as a git pack. */
  changePack(request: RequestKey, revision: number): Promise<Buffer> {
    return this.bytes({ path: `${requestPath(request)}/pack`, query: { revision } });
  }

  /** Open requests come oldest first, closed ones newest first. `request_id` and `source_ref` find any state. */
  list(options: ListOptions = {}): Promise<StatusList> {
    return this.json({ path: "/v1/proposals", query: { ...options } });
  }

  /** The requests that wait for the caller's approval, with their checks and reviews passed. */
  inbox(options: Pick<ListOptions, "limit" | "cursor"> = {}): Promise<StatusList> {
    return this.json({ path: "/v1/inbox", query: options });
  }

  queue(repository: string): Promise<Queue> {
    return this.json({ path: `${repositoryPath(repository)}/queue` });
  }

  evidence(repository: string, commit: string): Promise<EvidenceList> {
    return this.json({ path: `${repositoryPath(repository)}/commits/${encodeURIComponent(commit)}/evidence` });
  }

  /** Stores an artifact and returns its digest, for a record to cite. */
  async uploadArtifact(body: Buffer): Promise<string> {
    const digest = sha256(body);
    await this.json({ method: "PUT", path: `/v1/artifacts/${digest}`, body });
    return digest;
  }

  /** An artifact that a record in `repository` cites. */
  artifact(repository: string, digest: string): Promise<Buffer> {
    return this.bytes({ path: `${repositoryPath(repository)}/artifacts/${encodeURIComponent(digest)}` });
  }

  /** One job, leased to the caller. With `runnable`, only a check whose policy gives a command. */
  async claim({ wait, signal, runnable }: Waiting & { runnable?: boolean } = {}): Promise<Job | undefined> {
    const id = randomUUID();
    try {
      const reply = await this.stream({
        method: "POST",
        path: "/v1/jobs/claim",
        query: { wait, runnable, id },
        signal,
      });
      if (reply.statusCode !== 204) return await jsonOf(this.url, reply);
      reply.resume();
      return undefined;
    } catch (error) {
      // The job may have been granted just as the call was given up. Left to lapse, it would cost its change a retry.
      if (signal?.aborted) await this.giveBack({ id }).catch(() => {});
      throw error;
    }
  }

  /** Keeps the lease. With `wait`, returns early if the job is cancelled. */
  heartbeat(job: Pick<Job, "id">, { wait, signal }: Waiting = {}): Promise<Heartbeat> {
    return this.json({
      method: "POST",
      path: `/v1/jobs/${encodeURIComponent(job.id)}/heartbeat`,
      query: { wait },
      signal,
    });
  }

  /** Hands a job back undone, so that it is offered again at once. */
  async giveBack(job: Pick<Job, "id">): Promise<void> {
    const signal = AbortSignal.timeout(GIVE_BACK_MS);
    await this.bytes({ method: "DELETE", path: `/v1/jobs/${encodeURIComponent(job.id)}`, signal });
  }

  #loadSigner(): Promise<Signer> {
    const { key } = this.#options;
    this.#signer ??= typeof key === "function" ? key().then(signerOf) : signerOf(key);
    return this.#signer;
  }
}
