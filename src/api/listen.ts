import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, IncomingMessage, type Server, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import type { Express } from "express";
import { GateError, messageOf } from "../errors.ts";
import type { Home } from "../home/home.ts";

/** Longer than clients and proxies keep an idle connection, so that they never reuse one that we have closed. */
const KEEP_ALIVE_MS = 125_000;

const CAUSES: Record<string, string> = {
  EADDRINUSE: "the port is taken",
  EACCES: "this user may not use that port",
  EADDRNOTAVAIL: "that is not an address of this machine",
};

/**
 * Express changes the prototype of each request and response, which makes all later use of them slow.
 * With these classes they are made with the right one, so nothing changes.
 */
function classesFor(app: Express): object {
  class Request extends IncomingMessage {}
  class Response extends ServerResponse {}
  app.request = Object.setPrototypeOf(Request.prototype, app.request);
  app.response = Object.setPrototypeOf(Response.prototype, app.response);
  return { IncomingMessage: Request, ServerResponse: Response };
}

/** A server that speaks HTTPS if gate.yaml gives a certificate, and otherwise HTTP. */
export async function serverFor({ dir, settings: { tls } }: Home, app: Express): Promise<Server> {
  const options = { keepAliveTimeout: KEEP_ALIVE_MS, ...classesFor(app) };
  if (!tls) return createServer(options, app);
  const https = await import("node:https");
  try {
    const [cert, key] = [readFileSync(resolve(dir, tls.cert)), readFileSync(resolve(dir, tls.key))];
    return https.createServer({ ...options, cert, key }, app);
  } catch (cause) {
    const remedy = "Under tls in gate.yaml, name a PEM certificate chain and its private key, with no passphrase.";
    throw new GateError("config_invalid", `Cannot serve with ${tls.cert} and ${tls.key}: ${messageOf(cause)}`, remedy);
  }
}

/** Starts listening on HOST:PORT, and returns the address with the port that it got. */
export async function listenOn(server: Server, address: string): Promise<string> {
  const [, host = "", port = ""] = /^(.+):(\d{1,5})$/.exec(address) ?? [];
  if (!host || Number(port) > 65_535) {
    throw new GateError("usage", `${address} is not a host and a port.`, "Write it as in: --listen 127.0.0.1:8470");
  }
  try {
    await once(server.listen({ host: host.replace(/^\[|\]$/g, ""), port: Number(port), backlog: 4096 }), "listening");
  } catch (cause) {
    const why = CAUSES[(cause as NodeJS.ErrnoException).code ?? ""] ?? messageOf(cause);
    throw new GateError(
      "cannot_listen",
      `Cannot listen on ${address}: ${why}.`,
      "Stop what is using it, or choose another: --listen HOST:PORT",
      { cause },
    );
  }
  return `${host}:${(server.address() as AddressInfo).port}`;
}
