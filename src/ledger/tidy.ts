import { messageOf } from "../errors.ts";
import { maintain } from "../git/maintenance.ts";
import { ofKind } from "../journal/entries.ts";
import { register } from "../journal/filing.ts";
import type { Ledger } from "./ledger.ts";

const TIDY_MS = 60_000;

async function tidy({ journal, mirrors }: Ledger, repository: string): Promise<void> {
  const reader = journal.reading();
  const [open, runs] = await Promise.all([
    reader.register(register.open(repository)),
    reader.register(register.runs(repository)),
  ]);
  const keep = [
    ...ofKind(open.values(), "proposal").map(({ payload }) => payload.candidate_commit),
    ...ofKind(runs.values(), "run").flatMap(({ steps }) => steps.at(-1)?.commit ?? []),
  ];
  await maintain(await mirrors.of(repository), keep);
}

/** Repacks and prunes this process's mirrors, one at a time and off the path of any landing. */
export function keepMirrorsTidy(ledger: Ledger): NodeJS.Timeout {
  const tidyAll = async (): Promise<void> => {
    for (const repository of ledger.mirrors.opened) {
      await tidy(ledger, repository).catch((error) =>
        ledger.log.warn({ repository, error: messageOf(error) }, "cannot tidy the mirror"),
      );
    }
  };
  return setInterval(tidyAll, TIDY_MS).unref();
}
