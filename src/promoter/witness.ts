import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Control } from "../decide/facts.ts";
import { sha256 } from "../digest.ts";
import { GateError, messageOf } from "../errors.ts";
import type { Home } from "../home/home.ts";
import { GENESIS, ofKind, type Trouble } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Journal } from "../journal/journal.ts";
import type { PublicJwk } from "../records/signer.ts";
import type { Head } from "../records/statements.ts";
import { batching, Serial } from "../turns.ts";
import { isGenuine } from "./genuine.ts";

interface Memory {
  head: Head;
  /** By key id. A control is judged once, so it must still verify after its operator has left. */
  operators: Record<string, PublicJwk>;
}

/** Beside the promoter's key and not the database, so that restoring one does not rewind the other. */
const FILE = join("secrets", "promoter", "witness.json");

function recall(file: string): Memory {
  try {
    return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : { head: GENESIS, operators: {} };
  } catch (cause) {
    throw new GateError(
      "config_invalid",
      `Cannot read ${file}: ${messageOf(cause)}`,
      "Restore it, or check the journal (gate audit verify) and delete it.",
    );
  }
}

/** What the promoter remembers for itself, because it does not trust the database to. */
export class Witness {
  readonly #home: Home;
  readonly #file: string;
  readonly #memory: Memory;
  readonly #trusted = new WeakSet<Control>();
  readonly #checks = new Serial();
  readonly #writes = new Serial();
  #saved: string;

  constructor(home: Home) {
    this.#home = home;
    this.#file = join(home.dir, FILE);
    this.#memory = recall(this.#file);
    this.#saved = JSON.stringify(this.#memory);
  }

  /** Whether an operator really signed this control. */
  readonly trusts = async (control: Control): Promise<boolean> => {
    if (this.#trusted.has(control)) return true;
    this.#learnOperators();
    const jwk = Object.hasOwn(this.#memory.operators, control.kid) ? this.#memory.operators[control.kid] : undefined;
    if (jwk && (await isGenuine(this.#home.settings.id, control, jwk))) this.#trusted.add(control);
    return this.#trusted.has(control);
  };

  /** Remembers the journal's head if it extends the one last seen. Otherwise says that the database was rolled back. */
  check(journal: Journal): Promise<Trouble | undefined> {
    return this.#checks.run(async () => {
      const [seen, head] = [this.#memory.head, journal.head];
      if (seen.hash === head.hash) return undefined;
      const [line = ""] = await journal.linesAfter(seen.seq - 1, 1);
      if (seen.seq === 0 || sha256(line) === seen.hash || (await this.#isAccepted(journal, seen))) {
        this.#memory.head = head;
        return undefined;
      }
      return {
        code: "frozen",
        reason: `The database has been rolled back: it lacks entry ${seen.seq}, which the promoter saw. Objections and freezes may be missing.`,
        remedy: `Restore the newer database. Or an operator accepts the loss: gate accept-rollback ${seen.hash} --reason TEXT`,
      };
    });
  }

  /** Checks the head, and has it on disk by the time this returns. */
  async keep(journal: Journal): Promise<void> {
    await this.#checks.run(() => this.#hear(journal));
    await this.check(journal);
    await this.#save();
  }

  /** Promoters that share a home share the file. The furthest head prevails, so one that lags makes none forget. */
  async #hear(journal: Journal): Promise<void> {
    const told = await this.#writes.run(async () => {
      const memory = recall(this.#file);
      const [before, text] = [this.#saved, JSON.stringify(memory)];
      this.#saved = text;
      return text === before ? undefined : memory;
    });
    if (!told) return;
    this.#memory.operators = { ...told.operators, ...this.#memory.operators };
    if (told.head.seq <= this.#memory.head.seq) return;
    this.#memory.head = told.head;
    await journal.catchUp();
  }

  readonly #save: () => Promise<void> = batching<void, void>(
    (start) => this.#writes.run(start),
    async () => {
      this.#learnOperators();
      const text = JSON.stringify(this.#memory);
      if (text === this.#saved) return;
      const scratch = `${this.#file}.${randomUUID()}`;
      try {
        await writeFile(scratch, text, { mode: 0o600, flush: true });
        await rename(scratch, this.#file);
      } catch (error) {
        await rm(scratch, { force: true });
        const remedy = "Let this account write that folder, and check that the disk has room.";
        throw new GateError("storage_unavailable", `Cannot write ${this.#file}: ${messageOf(error)}`, remedy, {
          cause: error,
        });
      }
      this.#saved = text;
    },
  );

  #learnOperators(): void {
    for (const { roles, keys } of this.#home.current().keyring.identities) {
      if (!roles.includes("operator")) continue;
      for (const { kid, jwk, revoked } of keys) if (!revoked) this.#memory.operators[kid] ??= jwk;
    }
  }

  async #isAccepted(journal: Journal, lost: Head): Promise<boolean> {
    for (const control of ofKind(await journal.reading().topics([topic.rollbacks]), "control")) {
      if (
        control.payload.action === "accept_rollback" &&
        control.payload.lost_head === lost.hash &&
        (await this.trusts(control))
      ) {
        return true;
      }
    }
    return false;
  }
}
