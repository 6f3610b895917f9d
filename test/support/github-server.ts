import { createHash, createPublicKey, generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { decodeJwt, jwtVerify } from "jose";
import { expect, onTestFinished } from "vitest";
import { serveGit } from "./git-server.ts";
import { operationOf } from "./github-description.ts";

export const [OWNER, NAME] = ["acme", "books"];
const API = "/api/v3";
const HOUR_MS = 3_600_000;

/** Thrown by an endpoint, to answer with an error. */
export const refusal = (status, message, headers = {}) => Object.assign(new Error(message), { status, headers });

const allows = (granted, name, level) => granted[name] === "write" || granted[name] === level;

/**
 * What every call to GitHub has in common: Apps and tokens, permissions, paging, and git over HTTP.
 * A request or reply that GitHub's published description does not allow fails the test.
 */
export class GitHubServer {
  /** Every API call so far: `{ id, params, body, caller, status }`. */
  calls = [];
  /** By id: `{ id, slug, permissions, privateKey }`. */
  apps = new Map();
  /** By token: `{ login, app, permissions, expires }`. */
  tokens = new Map();
  #endpoints = [];
  #faults = [];
  #flaws = [];

  constructor(remote) {
    this.remote = remote;
    this.endpoint("apps/get-repo-installation", "app", ({ caller: { app } }) => {
      const { slug, permissions } = this.apps.get(app);
      return { id: app + 1000, app_id: app, app_slug: slug, permissions };
    });
    this.endpoint("apps/create-installation-access-token", "app", (call) => this.#mint(call));
  }

  async start() {
    this.git = await serveGit(this.remote.dir);
    const server = http.createServer((request, response) =>
      (request.url.startsWith(API) ? this.#serveApi(request, response) : this.#serveGit(request, response)).catch(
        (error) => {
          if (!request.readableAborted) this.#flaws.push(error.stack);
          response.destroy();
        },
      ),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    const origin = `http://127.0.0.1:${server.address().port}`;
    Object.assign(this, { api: origin + API, url: `${origin}/${OWNER}/${NAME}.git` });
    onTestFinished(() => {
      server.close().closeAllConnections();
      expect(this.#flaws).toEqual([]);
    });
    return this;
  }

  /**
   * Serves an operation to callers with a permission such as "checks:write". `handle({ params, body, caller })`
   * returns the fields that matter, and the rest of a valid reply is filled in. A list is paged.
   */
  endpoint(id, permission, handle) {
    this.#endpoints.unshift({ operation: operationOf(id), permission, handle });
  }

  addApp(slug, permissions) {
    const id = this.apps.size + 1;
    const privateKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
      type: "pkcs1",
      format: "pem",
    });
    this.apps.set(id, { id, slug, privateKey, permissions: { metadata: "read", ...permissions } });
    return this.apps.get(id);
  }

  addToken(login, permissions, more = {}) {
    const token = `gh_${randomUUID()}`;
    this.tokens.set(token, { login, permissions: { metadata: "read", ...permissions }, expires: Infinity, ...more });
    return token;
  }

  /** Spoils the next call of an operation: with a `refusal`, or "drop-reply" to carry it out and cut the connection. */
  failNext(id, fault) {
    this.#faults.push({ id, fault });
  }

  callsTo = (id) => this.calls.filter((call) => call.id === id);

  #mint({ caller: { app }, params, body }) {
    const { slug, permissions: granted } = this.apps.get(app);
    const { permissions = granted, repositories = [NAME] } = body ?? {};
    if (params.installation_id !== app + 1000) throw refusal(404, "Not Found");
    if (repositories.join() !== NAME || !Object.entries(permissions).every((wanted) => allows(granted, ...wanted))) {
      throw refusal(422, "The permissions requested are not granted to this installation.");
    }
    const expires = Date.now() + HOUR_MS;
    const token = this.addToken(`${slug}[bot]`, permissions, { app, expires });
    return { token, permissions, expires_at: new Date(expires).toISOString() };
  }

  #holderOf(token) {
    const holder = this.tokens.get(token);
    return holder?.expires > Date.now() ? holder : undefined;
  }

  async #appBehind(jwt) {
    const app = Number(decodeJwt(jwt).iss);
    const key = createPublicKey(this.apps.get(app).privateKey);
    const { payload } = await jwtVerify(jwt, key, { algorithms: ["RS256"], requiredClaims: ["iat", "exp"] });
    return payload.exp * 1000 <= Date.now() + 600_000 ? { app } : undefined;
  }

  async #callerOf({ headers }, permission) {
    const token = headers.authorization?.replace(/^(bearer|token) /i, "");
    const caller = permission === "app" ? await this.#appBehind(token).catch(() => {}) : this.#holderOf(token);
    if (!caller) throw refusal(401, "Bad credentials");
    if (permission === "app" || allows(caller.permissions, ...permission.split(":"))) return caller;
    throw refusal(403, "Resource not accessible by integration");
  }

  #paged(result, { page = 1, per_page = 30 }, url) {
    if (!Array.isArray(result)) return { result };
    const size = Math.min(per_page, 100);
    const next = new URL(this.api + url.pathname + url.search);
    next.searchParams.set("page", page + 1);
    const headers = result.length > page * size ? { link: `<${next}>; rel="next"` } : {};
    return { result: result.slice((page - 1) * size, page * size), headers };
  }

  async #serveApi(request, response) {
    const url = new URL(request.url.slice(API.length), "http://api");
    const endpoint = this.#endpoints.find(({ operation }) => operation.match(request.method, url));
    if (!endpoint) throw new Error(`The fake has no endpoint for ${request.method} ${url.pathname}`);
    const { operation, permission, handle } = endpoint;
    const sent = await text(request);
    const call = {
      id: operation.id,
      params: operation.match(request.method, url),
      body: sent ? JSON.parse(sent) : undefined,
    };
    const flaws = operation.requestFlaws(call.params, call.body);
    if (request.headers["x-github-api-version"] !== "2022-11-28") flaws.push("no API version");
    const planned = this.#faults.findIndex(({ id }) => id === call.id);
    const [{ fault } = {}] = planned < 0 ? [] : this.#faults.splice(planned, 1);

    const carryOut = async () => {
      call.caller = await this.#callerOf(request, permission);
      if (fault?.status) throw fault;
      const { owner = OWNER, repo = NAME } = call.params;
      if (!this.knows(owner, repo, call)) throw refusal(404, "Not Found");
      return { status: operation.success, ...this.#paged(await handle(call), call.params, url) };
    };
    const outcome = await carryOut().catch((error) => {
      if (!error.status) throw error;
      return { status: error.status, headers: error.headers, result: { message: error.message } };
    });
    const reply = operation.reply(outcome.status, outcome.result);
    this.#flaws.push(...[...flaws, ...reply.flaws].map((flaw) => `${call.id}: ${flaw}`));
    const body = JSON.stringify(reply.body) ?? "";
    const etag = `"${createHash("sha256").update(body).digest("hex")}"`;
    call.status = request.headers["if-none-match"] === etag ? 304 : outcome.status;
    this.calls.push(call);
    if (fault === "drop-reply") response.destroy();
    else response.writeHead(call.status, { "content-type": "application/json", etag, ...outcome.headers }).end(body);
  }

  /** Whether a call may see this repository. */
  knows(owner, repo) {
    return owner === OWNER && repo === NAME;
  }

  async #serveGit(request, response) {
    const basic = Buffer.from(request.headers.authorization?.slice("Basic ".length) ?? "", "base64").toString();
    const holder = this.#holderOf(basic.slice(basic.indexOf(":") + 1));
    if (!holder) return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    const level = request.url.endsWith("git-receive-pack") ? "write" : "read";
    if (!allows(holder.permissions, "contents", level)) return response.writeHead(403).end();
    const { method, headers, url } = request;
    const inner = http.request(url.replace(`/${OWNER}/${NAME}.git`, this.git.url), { method, headers });
    inner.on("response", (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
    request.pipe(inner.on("error", () => response.destroy()));
  }
}
