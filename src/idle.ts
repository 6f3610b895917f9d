import type { Pulse } from "./turns.ts";

const TICK_MS = 1000;
/** By then the journal has let go of what is no longer in use. */
const LONG_QUIET_TICKS = 45;
/** A collection takes some tens of milliseconds, which less than this is not worth. */
const GROWTH_BYTES = 4 * 2 ** 20;

/** The inspector's is the only collection on offer that also shrinks the heap. An in-process session opens no port. */
async function collect(): Promise<void> {
  const session = new (await import("node:inspector/promises")).Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage").finally(() => session.disconnect());
}

/** Gives memory back once the journal has gone quiet. By itself, V8 keeps for minutes what a start or a burst took. */
export function shrinkWhenIdle(pulse: Pulse): NodeJS.Timeout {
  let [count, quietTicks, floor] = [pulse.count, 0, 0];
  return setInterval(async () => {
    quietTicks = count === pulse.count ? quietTicks + 1 : 0;
    count = pulse.count;
    const hasGrown = quietTicks > 0 && process.memoryUsage.rss() > floor + GROWTH_BYTES;
    if (!hasGrown && quietTicks !== LONG_QUIET_TICKS) return;
    await collect().catch(() => {});
    floor = process.memoryUsage.rss();
  }, TICK_MS).unref();
}
