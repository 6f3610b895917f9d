import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../errors.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { Outbox } from "./outbox.ts";
import { watchJournal, watchRequests } from "./watch.ts";

const REST_MS = 200;
/** Watching rests for this many times as long as it worked, so that it takes little from a busy gate. */
const REST_RATIO = 4;
const LONGEST_REST_MS = 2000;

/** Repeats `work` until `isOver`. Nothing waits on a notice, so a failure is only logged. */
async function repeat(
  { log }: Ledger,
  work: () => Promise<void>,
  isOver: () => boolean,
  draining: AbortSignal,
): Promise<void> {
  while (!isOver()) {
    const began = performance.now();
    const rest = await work().then(
      () => Math.min(REST_MS + (performance.now() - began) * REST_RATIO, LONGEST_REST_MS),
      (error) => {
        log.warn({ error: messageOf(error) }, "cannot notify");
        return LONGEST_REST_MS;
      },
    );
    await sleep(rest, undefined, { signal: draining }).catch(() => {});
  }
}

/** Each channel goes at its own pace, so that one which hangs delays no other. */
async function leadOneTerm(ledger: Ledger, draining: AbortSignal): Promise<void> {
  const { term } = ledger.leadership;
  if (!term) return;
  const isOver = (): boolean => draining.aborted || !term.isHeld();
  const outbox = await Outbox.open(ledger);
  let seen: number | undefined;
  const watch = async (): Promise<void> => {
    const { count } = ledger.journal.pulse;
    if (count === seen) return;
    await watchJournal(ledger, outbox);
    await watchRequests(ledger, outbox);
    seen = count;
  };
  const senders = Object.keys(ledger.home.settings.notify).map((name) => () => outbox.deliver(name, () => !isOver()));
  await Promise.all([watch, ...senders].map((work) => repeat(ledger, work, isOver, draining)));
}

/** Tells people of what happens, whenever this process is the one that leads, until `draining`. */
export const keepNotifying = (ledger: Ledger, draining: AbortSignal): Promise<void> =>
  repeat(
    ledger,
    () => leadOneTerm(ledger, draining),
    () => draining.aborted,
    draining,
  );
