import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { basename, dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { GIT_ENV } from "./repo.ts";

async function runBackend(root, request, body, version) {
  const [PATH_INFO, QUERY_STRING = ""] = request.url.split("?");
  const env = {
    ...GIT_ENV,
    PATH_INFO,
    QUERY_STRING,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: "1",
    REMOTE_USER: "test",
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers["content-type"],
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    GIT_PROTOCOL: version === 2 ? request.headers["git-protocol"] : undefined,
  };
  const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
  backend.stdin.on("error", () => {}).end(body);
  const output = await buffer(backend.stdout);
  const split = output.indexOf("\r\n\r\n");
  const lines = output.toString("latin1", 0, split).split("\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  return { status: Number.parseInt(Status, 10), headers, body: output.subarray(split + 4) };
}

/**
 * Serves a bare repository over smart HTTP on loopback until the test ends. With `readToken` reading needs either
 * token, and with `pushToken` pushing needs that one. On the result, a test may set:
 *
 * - `fault`: "hang", "refuse" (503), or "drop-reply" (a push is applied, and its connection cut);
 * - `redirect`: another server's origin;
 * - `beforeReply`: a function of the request's body, awaited once git has answered.
 */
export async function serveGit(dir, { readToken, pushToken, tls, version = 2 } = {}) {
  const served = { url: "", requests: [], fault: undefined, redirect: undefined, beforeReply: undefined, stop };

  async function answer(request, response) {
    const credential = Buffer.from(request.headers.authorization?.slice("Basic ".length) ?? "", "base64").toString();
    const token = credential.slice(credential.indexOf(":") + 1);
    const pushing = request.url.endsWith("git-receive-pack");
    const body = await buffer(request);
    served.requests.push({ url: request.url, credential });
    if (served.fault === "hang") return;
    if (served.fault === "refuse") return response.writeHead(503).end();
    if (served.redirect) return response.writeHead(302, { location: served.redirect + request.url }).end();
    if (pushing ? pushToken && token !== pushToken : readToken && ![readToken, pushToken].includes(token)) {
      return response.writeHead(token === readToken ? 403 : 401, { "www-authenticate": "Basic" }).end();
    }
    const reply = await runBackend(dirname(dir), request, body, version);
    await served.beforeReply?.(body.toString("latin1"));
    if (served.fault === "drop-reply" && pushing && request.method === "POST") return response.destroy();
    response.writeHead(reply.status, reply.headers).end(reply.body);
  }

  const listener = (request, response) => answer(request, response).catch(() => response.destroy());
  const server = tls ? https.createServer(tls, listener) : http.createServer(listener);
  function stop() {
    server.close();
    server.closeAllConnections();
  }
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(stop);
  served.url = `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}/${basename(dir)}`;
  return served;
}
