import type { Entry } from "../journal/entries.ts";
import { peek } from "../records/envelope.ts";
import { thumbprint } from "../records/signer.ts";
import type { Head, Statement } from "../records/statements.ts";
import { verifyStatement } from "../records/verify.ts";
import type { GateInfo } from "../views/gate.ts";
import { type GateKey, keysAt } from "../views/gate-keys.ts";
import { fault } from "./faults.ts";

const RENEW = "If the gate's keys were rotated since, save /v1/gate again, over a channel that you trust.";

/** Checks what the gate itself signed, against what GET /v1/gate answered. That is all that is taken on trust. */
export class Trust {
  readonly id: string;
  readonly #keys: GateInfo["keys"];
  /** A revoked key counts only on the very chain for which it was revoked. These are the entries still to be met. */
  readonly #pins = new Set<Head>();

  constructor({ id, keys }: GateInfo) {
    this.id = id;
    this.#keys = keys;
  }

  async head(jws: string): Promise<Statement<"head">> {
    const head = await verifyStatement("head", jws, this.id, this.#keys.api).catch(() => undefined);
    if (!head) throw fault(`The export's head is not signed by the gate ${this.id} of the trust file.`, RENEW);
    const { kid } = peek(jws).header as { kid: string };
    if (!this.#mayHaveSigned(this.#keys.api, kid, head.seq))
      throw fault(
        "The export's head is signed with a key that had been revoked.",
        "Export again into the same folder.",
      );
    return head;
  }

  async statement({ kind, jws, kid, seq }: Entry<"intent" | "receipt" | "move">): Promise<void> {
    const { promoter } = this.#keys;
    const isInTime = this.#mayHaveSigned(promoter, kid, seq);
    if (!(await verifyStatement(kind, jws, this.id, promoter))) throw fault("The promoter did not sign it.", RENEW);
    if (!isInTime) throw fault("It is signed with a key of the promoter's that had been revoked.");
  }

  pass(head: Head): void {
    for (const pin of this.#pins) if (pin.hash === head.hash) this.#pins.delete(pin);
  }

  /** Call it once the whole chain has passed. */
  assertPinned(): void {
    const [pin] = this.#pins;
    if (!pin) return;
    throw fault(
      `The export relies on a revoked key of the gate's, but lacks entry ${pin.seq}, up to which that key counts.`,
      "Export again into the same folder. If the gate refuses to extend it, this export is not the gate's.",
    );
  }

  #mayHaveSigned(keys: GateKey[], kid: string, seq: number): boolean {
    const key = keysAt(keys, seq).find((each) => thumbprint(each) === kid);
    if (key?.revoked_after) this.#pins.add(key.revoked_after);
    return key !== undefined;
  }
}
