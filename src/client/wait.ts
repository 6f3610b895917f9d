import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "../limits.ts";
import type { Status } from "../views/status.ts";
import type { GateClient, RequestKey } from "./client.ts";

const PAUSE_MS = 250;

/** The gate calls for an approver only once checks and reviews have passed. */
export const needsOnlyAPerson = ({ state, waiting_on }: Status): boolean =>
  state === "waiting" && waiting_on.includes("approver");

const isSettled = (status: Status): boolean =>
  (status.state !== "waiting" && status.state !== "queued") || needsOnlyAPerson(status);

/** The status once the request is promoted, blocked or withdrawn, or only a person is missing, or `seconds` are up. */
export async function waitFor(
  client: GateClient,
  request: RequestKey,
  seconds: number,
  signal?: AbortSignal,
): Promise<Status> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const wait = Math.min(Math.max(Math.ceil((deadline - Date.now()) / 1000), 0), LIMITS.longPollSeconds);
    const status = await client.status(request, { wait, signal });
    if (isSettled(status) || Date.now() + PAUSE_MS >= deadline) return status;
    // A gate that is shutting down answers at once, and must not be asked in a tight loop.
    await sleep(PAUSE_MS, undefined, { signal });
  }
}
