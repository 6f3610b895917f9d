import { readdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type * as z from "zod";
import { name as validName } from "../records/fields.ts";
import { failure, type Parsed, type Problem } from "./problem.ts";
import { readText, unreadable } from "./text-file.ts";
import { parseYaml } from "./yaml.ts";

/** Longer than a tick of the coarsest file clock, which is two seconds. */
const SETTLE_MS = 3000;

/** Tells by `stat` alone that a path is as it was when last read. It follows symlinks, so it sees them swapped. */
class Stamp {
  #trusted: Stats | undefined;

  /** Call it before each read, so that an edit during the read shows next time. */
  mayHaveChanged(path: string): boolean {
    const old = this.#trusted;
    const time = Date.now();
    this.distrust();
    try {
      const now = statSync(path);
      // A second edit within one tick can leave every figure the same, so a young file is simply read again.
      if (now.ctimeMs < time - SETTLE_MS) this.#trusted = now;
      return !old || FIGURES.some((figure) => old[figure] !== now[figure]);
    } catch {
      return true; // The read that follows says why.
    }
  }

  /** A failed read may succeed next time with no change to the file. */
  distrust(): void {
    this.#trusted = undefined;
  }
}

const FIGURES = ["ctimeMs", "mtimeMs", "size", "ino", "dev"] as const;

/** One file of a folder, as last read. */
export interface Entry<T> {
  /** The repository or identity that it is for. */
  name: string;
  file: string;
  text?: string;
  parsed: Parsed<T>;
}

/** Names that look meant for the gate. Hidden files, and backups such as `a.yaml~` or `a.yaml.bak`, do not. */
const MEANT = /^([^.#~].*?)\.(ya?ml|json|ya?ml\.txt)$/is;

/** A folder of `NAME.yaml` files, each parsed again only when its text changes. */
export class Folder<T> {
  /** Set while the folder itself cannot be listed. Every file last seen in it then has this problem too. */
  problem: Problem | undefined;
  readonly #path: string;
  readonly #name: string;
  readonly #schema: z.ZodType<T>;
  readonly #stamp = new Stamp();
  #files = new Map<string, { path: string; stamp: Stamp; entry?: Entry<T> }>();

  constructor(home: string, name: string, schema: z.ZodType<T>) {
    this.#path = join(home, name);
    this.#name = name;
    this.#schema = schema;
  }

  get entries(): Entry<T>[] {
    return [...this.#files.values()].flatMap(({ entry }) => entry ?? []);
  }

  /** Catches up with the disk, and says whether anything differs. */
  refresh(): boolean {
    let changed = this.#stamp.mayHaveChanged(this.#path) && this.#list();
    for (const [base, known] of this.#files) {
      if (this.problem) known.stamp.distrust();
      else if (!known.stamp.mayHaveChanged(known.path)) continue;

      const entry = this.#read(base, known.entry);
      if (entry.text === undefined) known.stamp.distrust();
      if (isDeepStrictEqual(entry, known.entry)) continue;
      known.entry = entry;
      changed = true;
    }
    return changed;
  }

  #list(): boolean {
    const before = [this.problem, ...this.#files.keys()];
    this.problem = undefined;
    let bases: string[] = [];
    try {
      bases = readdirSync(this.#path).filter((base) => MEANT.test(base));
    } catch (error) {
      this.#stamp.distrust();
      // Git does not keep an empty folder, so a missing one is taken for empty.
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") {
        this.problem = unreadable(this.#name, error);
        bases = [...this.#files.keys()];
      }
    }
    const known = (base: string) => this.#files.get(base) ?? { path: join(this.#path, base), stamp: new Stamp() };
    this.#files = new Map(bases.sort().map((base) => [base, known(base)]));
    return !isDeepStrictEqual(before, [this.problem, ...bases]);
  }

  #read(base: string, last: Entry<T> | undefined): Entry<T> {
    const [, name = "", extension] = MEANT.exec(base) ?? [];
    const file = `${this.#name}/${base.replace(/\p{C}/gu, "?")}`;
    const refuse = (message: string, remedy: string) => ({ name, file, parsed: failure({ file, message, remedy }) });

    if (this.problem) return { name, file, parsed: failure(this.problem) };
    const misnamed = validName.safeParse(name).error?.issues[0];
    if (misnamed) return refuse(`the file's name is not valid: ${misnamed.message}`, "Rename it, or move it away.");
    if (extension !== "yaml") return refuse("only .yaml files are read", `Keep one file, named ${name}.yaml`);

    const text = readText(join(this.#path, base), file);
    if (!text.ok) return { name, file, parsed: text };
    if (last?.text === text.value) return last;
    return { name, file, text: text.value, parsed: parseYaml(this.#schema, file, text.value) };
  }
}
