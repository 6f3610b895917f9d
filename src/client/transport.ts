import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { type ErrorCode, GateError, messageOf } from "../errors.ts";
import type { GateInfo, ProblemBody } from "../views/gate.ts";

export interface Call {
  method?: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  body?: string | Buffer | Readable;
  signal?: AbortSignal;
}

/** How long a gate may say nothing, on top of any wait that the call asks for. */
const SILENCE_SECONDS = 660;

const unreachable = (url: URL, what: string, cause?: unknown): GateError =>
  new GateError(
    "unreachable",
    `The gate at ${url.origin} ${what}.`,
    "Check GATE_URL or --url, and that gate serve is running.",
    { cause },
  );

/** Reads a whole reply. One that is cut short means the gate is gone, not that it refused. */
export const bodyOf = (base: URL, reply: IncomingMessage): Promise<Buffer> =>
  reply.toArray().then(Buffer.concat, (cause) => {
    throw unreachable(base, "broke off its reply", cause);
  });

export async function jsonOf<T>(base: URL, reply: IncomingMessage): Promise<T> {
  const body = await bodyOf(base, reply);
  if (reply.headers["content-type"]?.includes("json")) return JSON.parse(body.toString());
  throw unreachable(base, `answered ${reply.statusCode} with something that is not the gate's API`);
}

/**
 * One HTTP exchange; a refusal is thrown as the GateError that the gate raised.
 * It uses node:http because loading fetch alone takes longer than the rest of `gate status`.
 */
export async function exchange(base: URL, call: Call): Promise<IncomingMessage> {
  const { method = "GET", path, query = {}, headers, body, signal } = call;
  const url = new URL(base.pathname.replace(/\/$/, "") + path, base);
  for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, String(value));
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const timeout = (SILENCE_SECONDS + Number(query.wait ?? 0)) * 1000;

  const isStreamed = typeof body === "object" && "pipe" in body;
  const send = (): Promise<IncomingMessage> =>
    new Promise((resolve, reject) => {
      const outgoing = request(url, { method, headers, signal, timeout });
      let isAnswered = false;
      outgoing.once("response", (reply) => {
        isAnswered = true;
        resolve(reply);
      });
      outgoing.on("timeout", () => outgoing.destroy(new Error("no answer in time")));
      outgoing.on("error", (error: NodeJS.ErrnoException) => {
        // A kept connection may have been closed by a gate that has since restarted. Every call is safe to repeat.
        const wasStale =
          outgoing.reusedSocket && !isAnswered && (error.code === "ECONNRESET" || error.code === "EPIPE");
        if (wasStale && !isStreamed) resolve(send());
        else reject(error);
      });
      if (isStreamed) body.on("error", (error) => outgoing.destroy(error)).pipe(outgoing);
      else outgoing.end(body);
    });

  const reply = await send().catch((cause: NodeJS.ErrnoException) => {
    signal?.throwIfAborted();
    throw unreachable(base, `cannot be reached (${messageOf(cause) || cause.code})`, cause);
  });

  if (reply.statusCode !== undefined && reply.statusCode < 300) return reply;
  const { code, detail, remedy } = await jsonOf<Partial<ProblemBody>>(base, reply);
  if (!code || !detail || !remedy) throw unreachable(base, `answered ${reply.statusCode} with no reason`);
  throw new GateError(code as ErrorCode, detail, remedy);
}

/** Every gate answers this call, so one that is not found means a wrong address, such as the dashboard's. */
export async function gateAt(base: URL): Promise<GateInfo> {
  const reply = await exchange(base, { path: "/v1/gate" }).catch((error) => {
    throw error.code === "not_found" ? unreachable(base, `has no API below ${base.pathname}`) : error;
  });
  return jsonOf(base, reply);
}
