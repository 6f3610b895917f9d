import { setMaxListeners } from "node:events";
import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../errors.ts";
import { loadGateSigner } from "../home/gate-keys.ts";
import type { Home } from "../home/home.ts";
import { openLedger } from "../ledger/ledger.ts";
import { keepMirrorsTidy } from "../ledger/tidy.ts";
import { watchFor } from "../turns.ts";
import { tend } from "./tend.ts";
import { Witness } from "./witness.ts";

export interface RunningPromoter {
  /** Resolves once it has had a first look at each remote, or has found that another promoter leads. */
  settled: Promise<unknown>;
  /** Lets a landing that is under way finish, within reason. */
  stop(patienceMs?: number): Promise<void>;
}

const DRAIN_MS = 10_000;
const ROUND_MS = 1000;

/** The only part of the gate that can push. It takes no requests. */
export async function startPromoter(home: Home, database?: string): Promise<RunningPromoter> {
  const [signer, witness] = [await loadGateSigner(home.dir, "promoter"), new Witness(home)];
  const ledger = await openLedger({ home, side: "promoter", database, trusts: witness.trusts });
  const { journal, log, slot } = ledger;
  // A promoter that cannot remember could not notice a rollback, so it does not start.
  await witness.keep(journal).catch(async (error) => {
    await ledger.close();
    throw error;
  });

  const stopper = new AbortController();
  const stopping = stopper.signal;
  setMaxListeners(0, stopping);
  const standby = { ...ledger, signer, witness };
  const tending = new Map<string, Promise<void>>();
  const tendAll = (): Promise<unknown> => {
    const fresh = [...ledger.configs.last.policies.keys()].filter((repository) => !tending.has(repository));
    return Promise.all(
      fresh.map(
        (repository) =>
          new Promise<void>((onRest) => tending.set(repository, tend({ standby, repository, stopping, onRest }))),
      ),
    );
  };
  const settled = tendAll();
  const watching = watchFor(journal.pulse, { seconds: Infinity, signal: stopping }, async () => void tendAll());

  // It has no port, so a health check looks at the age of this file.
  const round = async (): Promise<void> => {
    await journal.catchUp();
    await witness.keep(journal);
    await writeFile(`${slot.dir}.alive`, "");
  };
  const rounds = (async () => {
    do await round().catch((error) => log.error({ error: messageOf(error) }, "cannot save the journal's head"));
    while (await sleep(ROUND_MS, true, { signal: stopping }).catch(() => false));
  })();
  const tidying = keepMirrorsTidy(ledger);

  return {
    settled,
    async stop(patienceMs = DRAIN_MS) {
      stopper.abort();
      clearInterval(tidying);
      const finished = Promise.all([watching, rounds, ...tending.values()]);
      await Promise.race([finished, sleep(patienceMs, undefined, { ref: false })]);
      await witness.keep(journal).catch(() => {});
      await ledger.close();
    },
  };
}
