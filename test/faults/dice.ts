import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

/** Seeded choices. Each actor has dice of its own, so that its choices do not depend on when the others move. */
export class Dice {
  #rolls = 0;

  constructor(...seed) {
    this.seed = seed.join(" ");
  }

  below = (bound) =>
    createHash("sha256")
      .update(`${this.seed} ${this.#rolls++}`)
      .digest()
      .readUInt32BE() % bound;
  oneIn = (odds) => this.below(odds) === 0;
  pick = (items) => items[this.below(items.length)];
  pause = (mostMs) => sleep(this.below(mostMs));

  /** One key of `weights`, as often as its value says. */
  weighted = (weights) => this.pick(Object.entries(weights).flatMap(([key, weight]) => Array(weight).fill(key)));
}
