import { randomUUID } from "node:crypto";
import { Memos } from "../journal/memos.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { Pulse } from "../turns.ts";
import type { Station } from "./station.ts";

/** A webhook may reach any replica, so its prompt goes through the database. The pulse only spares the wait. */

const LOOK_MS = 1000;
const pulse = new Pulse();

const memosOf = ({ database }: Ledger): Memos<string> => new Memos(database.knex, "forge prompts");

/** Asks for a repository's pull requests to be read again. */
export async function prompt(ledger: Ledger, repository: string): Promise<void> {
  await memosOf(ledger).set(repository, randomUUID());
  pulse.beat();
}

export const lastPrompt = ({ ledger, repository }: Station): Promise<string | undefined> =>
  memosOf(ledger).get(repository);

/** Resolves once there is a prompt later than `last`, or at `deadline`, in milliseconds since 1970. */
export async function promptAfter(station: Station, last: string | undefined, deadline: number): Promise<void> {
  while (Date.now() < deadline && !station.signal.aborted) {
    const { count } = pulse;
    if ((await lastPrompt(station)) !== last) return;
    await pulse.after(count, Math.min(LOOK_MS, deadline - Date.now()), station.signal);
  }
}
