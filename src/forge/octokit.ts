import { randomUUID } from "node:crypto";
import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";
import { Octokit } from "@octokit/rest";
import { GateError, messageOf } from "../errors.ts";
import type { Address } from "./address.ts";
import { ForgeError, hasStatus } from "./error.ts";

/** This file and app.ts load Octokit, so they are only ever imported on demand. */

export interface TokenSource {
  token(): Promise<string>;
  /** Forgets a token that the forge refused. Only a source that can make another has this. */
  discard?(token: string): void;
}

const Client = Octokit.plugin(retry, throttling);

const API_VERSION = "2022-11-28";
const TIMEOUT_MS = 30_000;
const UNEXPLAINED_LIMIT_SECONDS = 60;
const quiet = (): void => {};

/** A redirected POST can turn into a GET, and seem to have worked. */
const fetchOnce: typeof fetch = (url, init) =>
  fetch(url, {
    ...init,
    redirect: "error",
    signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(init?.signal ? [init.signal] : [])]),
  });

const REMEDIES: Record<number, string> = {
  401: "Put a credential that it accepts in secrets/. If it is an App's key, check the App's id and this machine's clock.",
  403: "Give the credential the permissions that docs/forges.md lists for its purpose.",
  404: "Check forge.repository, and that the credential has access to that repository.",
};

/** Octokit's own error holds the request, and so stays out of the log. */
function failureOf(call: string, error: unknown): GateError {
  if (error instanceof GateError) return error;
  const { status = 500, response } = error as { status?: number; response?: unknown };
  const outcome = response ? `was answered with ${status}` : "got no answer";
  const message = `${call} ${outcome}: ${messageOf(error).slice(0, 500)}`;
  return new ForgeError(status, message, REMEDIES[status] ?? "Check forge.api, and that the forge is up.");
}

/**
 * A read is tried again by itself, but never a write: one whose reply was lost may have been made.
 * No call waits out a rate limit. It fails with the time to come back, and so does every call until then.
 */
export function octokitFor({ kind, api }: Address, source: TokenSource, signal?: AbortSignal): Octokit {
  let retryAt = 0;
  const pause = (seconds: number): void => {
    retryAt = Date.now() + seconds * 1000;
  };
  const assertUnlimited = (): void => {
    if (Date.now() >= retryAt) return;
    const message = `The forge's rate limit holds until ${new Date(retryAt).toISOString()}.`;
    throw new ForgeError(429, message, "The gate carries on then. If this repeats, raise poll_seconds.", retryAt);
  };
  const octokit = new Client({
    baseUrl: api,
    userAgent: "promotion-gate",
    request: { fetch: fetchOnce, signal },
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
    retry: { retries: 1, doNotRetry: [400, 401, 403, 404, 405, 409, 410, 422, 423, 429, 451] },
    throttle: { enabled: kind === "github", id: randomUUID(), onRateLimit: pause, onSecondaryRateLimit: pause },
  });

  octokit.hook.wrap("request", async (request, options) => {
    const send = async (token: string) => {
      Object.assign(options.headers, { authorization: `Bearer ${token}`, "x-github-api-version": API_VERSION });
      // The plugins keep their counts in this object, which all calls would otherwise share.
      options.request = { ...options.request, ...(options.method !== "GET" && { retries: 0 }) };
      try {
        return await request(options);
      } catch (error) {
        const failure = failureOf(`${options.method} ${options.url}`, error);
        if (hasStatus(failure, 429) && Date.now() >= retryAt) pause(UNEXPLAINED_LIMIT_SECONDS);
        assertUnlimited();
        throw failure;
      }
    };
    assertUnlimited();
    const token = await source.token();
    return send(token).catch(async (error) => {
      if (!hasStatus(error, 401) || !source.discard) throw error;
      source.discard(token);
      return send(await source.token());
    });
  });
  return octokit;
}
