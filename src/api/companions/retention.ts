import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../errors.ts";
import { expireArtifacts } from "../../ledger/expiry.ts";
import type { Companion } from "../companion.ts";

const SWEEP_MS = 3600 * 1000;

/** Expires artifacts on starting, and then hourly. */
export const retention: Companion = async ({ ledger, draining: signal }) => {
  while (!signal.aborted) {
    try {
      const count = await expireArtifacts(ledger, signal);
      if (count > 0) ledger.log.info({ count }, "artifacts expired");
    } catch (error) {
      ledger.log.warn({ error: messageOf(error) }, "cannot expire artifacts");
    }
    await sleep(SWEEP_MS, undefined, { signal }).catch(() => {});
  }
};
