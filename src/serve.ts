import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { forkPromoter } from "./promoter/child.ts";

export interface ServeOptions {
  home: string;
  listen?: string;
  database?: string;
  only?: "api" | "promoter";
  /** Awaited while the API still serves, so that workers can hand their jobs back. */
  beforeStop?: () => Promise<void>;
}

export interface Serving {
  /** Absent when only the promoter runs. */
  url?: string;
  stopped: Promise<void>;
  stop(): Promise<void>;
}

interface Part {
  url?: string;
  stop(): Promise<void>;
}

/** The API waits this long for the promoter's first look at the remotes, so that one slow remote delays it little. */
const FIRST_LOOK_MS = 3000;
const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Each process loads only its own half, and the two load side by side. */
async function startParts(
  { home: dir, listen, database = process.env.GATE_DATABASE, only }: ServeOptions,
  parts: Part[],
): Promise<void> {
  const child = only ? undefined : forkPromoter(resolve(dir), database);
  if (child) parts.push(child);
  const home = new (await import("./home/home.ts")).Home(dir);
  if (only === "promoter") {
    parts.push(await (await import("./promoter/start.ts")).startPromoter(home, database));
    return;
  }
  const { startApi } = await import("./api/start.ts");
  const ready = child && Promise.race([child.settled, sleep(FIRST_LOOK_MS, undefined, { ref: false })]);
  ready?.catch(() => {});
  parts.unshift(await startApi(home, { listen, database, ready }));
}

/** Runs the gate until `stop`, SIGINT or SIGTERM. Calls and a landing that are under way are allowed to finish. */
export async function serve(options: ServeOptions): Promise<Serving> {
  const parts: Part[] = [];
  const stopParts = (): Promise<unknown> => Promise.all(parts.map((part) => part.stop()));
  await startParts(options, parts).catch(async (error) => {
    await stopParts();
    throw error;
  });

  let requestStop = (): void => {};
  const stopped = new Promise<void>((requested) => {
    requestStop = requested;
  }).then(async () => {
    for (const signal of SIGNALS) process.off(signal, requestStop);
    try {
      await options.beforeStop?.();
    } finally {
      await stopParts();
    }
  });
  for (const signal of SIGNALS) process.once(signal, requestStop);
  return {
    url: parts[0]?.url,
    stopped,
    stop() {
      requestStop();
      return stopped;
    },
  };
}
