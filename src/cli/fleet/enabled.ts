import { GateError, messageOf } from "../../errors.ts";
import type { Log } from "../../log.ts";
import { BackOff } from "../../workers/jobs-retry.ts";

export interface Stoppable {
  stop(): Promise<void>;
}

const isDisabled = (error: unknown): boolean => error instanceof GateError && error.code === "identity_disabled";

/** A gate that is restarted while a worker is disabled must still come up, or nobody could enable it again. */
export async function onceEnabled(start: () => Promise<Stoppable>, log: Log): Promise<Stoppable> {
  try {
    return await start();
  } catch (error) {
    if (!isDisabled(error)) throw error;
    log.warn("disabled: it starts once it is enabled");
  }
  const [stopping, backOff] = [new AbortController(), new BackOff()];
  const keepTrying = async (): Promise<Stoppable | undefined> => {
    for (;;) {
      await backOff.wait(stopping.signal);
      if (stopping.signal.aborted) return undefined;
      try {
        return await start();
      } catch (error) {
        if (!isDisabled(error)) log.warn({ error: messageOf(error) }, "cannot start");
      }
    }
  };
  const worker = keepTrying();
  return {
    async stop() {
      stopping.abort();
      await (await worker)?.stop();
    },
  };
}
