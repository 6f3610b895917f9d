import { createReadStream, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../digest.ts";
import { GateError } from "../errors.ts";
import { GENESIS } from "../journal/entries.ts";
import { digest as digestField } from "../records/fields.ts";
import { type Link, linesIn, linkAfter } from "./chain.ts";
import { fault } from "./faults.ts";

/** Where the parts of an export are. */
export class Folder {
  readonly dir: string;
  readonly journal: string;
  readonly head: string;
  readonly packs: string;

  constructor(dir: string) {
    this.dir = dir;
    this.journal = join(dir, "journal.jsonl");
    this.head = join(dir, "head.jws");
    this.packs = join(dir, "packs");
  }

  /** A folder that must hold an export already. */
  static existing(dir: string): Folder {
    const folder = new Folder(dir);
    const absent = [folder.journal, folder.head].find((file) => !existsSync(file));
    if (!absent) return folder;
    throw new GateError("not_verified", `There is no ${absent}`, "Name a folder that gate audit export --out wrote.");
  }

  /** The journal's whole lines, each checked against the one before. */
  async *links(): AsyncGenerator<Link> {
    let head = GENESIS;
    for await (const line of linesIn(createReadStream(this.journal))) {
      const link = linkAfter(head, line);
      head = link.head;
      yield link;
    }
  }

  signedHead(): string {
    return readFileSync(this.head, "utf8").trim();
  }

  /** A digest comes from the journal, and must not be able to name any other file. */
  packFile(digest: string): string {
    if (!digestField.safeParse(digest).success) throw fault(`${JSON.stringify(digest)} is not the digest of a pack.`);
    return join(this.packs, `${digest}.pack`);
  }

  /** Less the hidden files that file managers leave about. */
  packFiles(): string[] {
    const names = existsSync(this.packs) ? readdirSync(this.packs) : [];
    return names.filter((name) => !name.startsWith(".")).map((name) => join(this.packs, name));
  }

  readPack(digest: string): Buffer {
    const file = this.packFile(digest);
    if (!existsSync(file)) throw fault(`Its change pack is missing: ${file}`);
    const bytes = readFileSync(file);
    if (sha256(bytes) !== digest) throw fault(`Its change pack was altered: ${file}`);
    return bytes;
  }
}
