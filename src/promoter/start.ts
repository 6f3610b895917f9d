import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../errors.ts";
import { loadGateSigner } from "../home/gate-keys.ts";
import type { Home } from "../home/home.ts";
import { openLedger } from "../ledger/ledger.ts";
import { keepMirrorsTidy } from "../ledger/tidy.ts";
import { watchFor } from "../turns.ts";
import type { Promoter } from "./context.ts";
import { Steward } from "./steward.ts";
import { Witness } from "./witness.ts";

export interface RunningPromoter {
  /** Resolves once it has had a first look at each remote. */
  settled: Promise<unknown>;
  /** Lets a landing that is under way finish, within reason. */
  stop(): Promise<void>;
}

const RETRY_MS = 1000;
const DRAIN_MS = 10_000;
const WITNESS_MS = 1000;

/** Passes over one repository, woken by the journal, with polling as a net. A slow remote delays no other. */
async function tend(promoter: Promoter, repository: string, signal: AbortSignal, onPass: () => void): Promise<void> {
  const { journal, mirrors, log } = promoter;
  let steward: Steward | undefined;
  while (!signal.aborted) {
    const { count } = journal.pulse;
    try {
      steward ??= new Steward(promoter, repository, await mirrors.of(repository));
      await steward.pass();
    } catch (error) {
      log.error({ repository, error: messageOf(error) }, "the promoter cannot work");
      await sleep(RETRY_MS);
    }
    onPass();
    await journal.pulse.after(count, (steward?.dueAt ?? 0) - Date.now(), signal);
  }
}

/** The only part of the gate that can push. It takes no requests. */
export async function startPromoter(home: Home, database?: string): Promise<RunningPromoter> {
  const [signer, witness] = [await loadGateSigner(home.dir, "promoter"), new Witness(home)];
  const ledger = await openLedger({ home, side: "promoter", database, trusts: witness.trusts });
  const promoter: Promoter = { ...ledger, signer, witness };
  const stopping = new AbortController();
  const { signal } = stopping;
  const tending = new Map<string, Promise<void>>();

  const tendAll = (): Promise<unknown> => {
    const fresh = [...ledger.configs.last.policies.keys()].filter((repository) => !tending.has(repository));
    return Promise.all(
      fresh.map(
        (repository) =>
          new Promise<void>((looked) => tending.set(repository, tend(promoter, repository, signal, looked))),
      ),
    );
  };
  const settled = tendAll();
  const watching = watchFor(ledger.journal.pulse, { seconds: Infinity, signal }, async () => void tendAll());

  const remember = (): Promise<void> => witness.keep(ledger.journal);
  // A promoter that cannot remember could not notice a rollback, so it does not start.
  await remember();
  const timers = [
    setInterval(
      () =>
        remember().catch((error) => ledger.log.error({ error: messageOf(error) }, "cannot save the journal's head")),
      WITNESS_MS,
    ),
    keepMirrorsTidy(ledger),
  ];

  return {
    settled,
    async stop() {
      stopping.abort();
      for (const timer of timers) clearInterval(timer);
      await Promise.race([Promise.all([watching, ...tending.values()]), sleep(DRAIN_MS, undefined, { ref: false })]);
      await remember().catch(() => {});
      await ledger.close();
    },
  };
}
