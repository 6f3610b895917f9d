import { isDeepStrictEqual } from "node:util";
import type { Oid } from "../change/types.ts";
import type { Entry } from "../journal/entries.ts";
import type { Intent, Receipt } from "../records/statements.ts";
import { isOverridden } from "./decision.ts";
import { fault } from "./faults.ts";

export type Passage = "gated" | "override" | "bypass";

/** How the target came to hold a commit, and with it every ancestor that it did not hold before. */
export interface Stride {
  commit: Oid;
  by: Passage;
  /** It happened within the period that is being reported. */
  counted: boolean;
}

interface Pending {
  intent: Intent;
  counted: boolean;
}

const stridesOf = ({ intent, counted }: Pending): Stride[] =>
  intent.changes.map((change) => ({ commit: change.commit, by: isOverridden(change) ? "override" : "gated", counted }));

function matches(receipt: Receipt, intent: Intent): boolean {
  const landed = receipt.changes.map((c) => [c.request_id, c.candidate_commit, c.commit, c.overridden === true]);
  const intended = intent.changes.map((c) => [c.request_id, c.candidate_commit, c.commit, isOverridden(c)]);
  return receipt.to === intent.to && isDeepStrictEqual(landed, intended);
}

/** One target's tips since the gate took it over. Each must follow the one before. */
export class Trail {
  readonly target_ref: string;
  readonly adopted: Oid;
  tip: Oid;
  readonly #strides: Stride[] = [];
  /** By id, every intent from the present tip. One that was given up for lost can still arrive. */
  readonly #pending = new Map<string, Pending>();

  constructor(target_ref: string, adopted: Oid) {
    this.target_ref = target_ref;
    this.adopted = adopted;
    this.tip = adopted;
  }

  /** In order, and then those of intents that may have landed with no receipt yet. */
  get strides(): Stride[] {
    return [...this.#strides, ...[...this.#pending.values()].flatMap(stridesOf)];
  }

  intend({ id, payload: intent }: Entry<"intent">, counted: boolean): void {
    this.#assertAt(intent);
    this.#pending.set(id, { intent, counted });
  }

  /** Returns the intent that has landed. */
  receive({ payload: receipt }: Entry<"receipt">): Pending {
    this.#assertAt(receipt);
    const pending = this.#pending.get(receipt.intent);
    if (!pending) throw fault(`It answers the intent ${receipt.intent}, which was not open.`);
    if (!matches(receipt, pending.intent)) throw fault("It tells of other commits or changes than its intent.");
    this.#advance(receipt.to, stridesOf(pending));
    return pending;
  }

  move({ payload: move }: Entry<"move">, counted: boolean): void {
    this.#assertAt(move);
    this.#advance(move.to, [{ commit: move.to, by: "bypass", counted }]);
  }

  #assertAt({ target_ref, from }: { target_ref: string; from: Oid | null }): void {
    if (target_ref !== this.target_ref || from !== this.tip)
      throw fault(`It starts from ${from} on ${target_ref}, but the journal had ${this.target_ref} at ${this.tip}.`);
  }

  #advance(tip: Oid, strides: Stride[]): void {
    this.tip = tip;
    this.#pending.clear();
    for (const stride of strides) this.#strides.push(stride);
  }
}
