import { crc32 } from "node:zlib";
import { toLine } from "./outcome.ts";

/** Names the tests of one run so that they can be compared with those of another. */
export class TestNames {
  readonly #root: string;
  /** Checksums take far less memory than names. A collision can only make a name look shared. */
  readonly #checksums: number[] = [];

  constructor(root: string) {
    this.#root = `${root}/`;
  }

  /** "suite > class > test", without repeats, and without the checkout's path, which differs in every run. */
  add(parts: string[]): string {
    const distinct = parts.filter(Boolean).filter((part, i, all) => part !== all[i - 1]);
    const name = toLine(distinct.join(" > ").replaceAll(this.#root, "")) || "(unnamed)";
    this.#checksums.push(crc32(name));
    return name;
  }

  /** Those of `names` that more than one test bears. */
  shared(names: string[]): string[] {
    const bearers = new Map(names.map((name) => [crc32(name), 0]));
    for (const checksum of this.#checksums) {
      const count = bearers.get(checksum);
      if (count !== undefined) bearers.set(checksum, count + 1);
    }
    return [...new Set(names)].filter((name) => bearers.get(crc32(name)) !== 1);
  }
}
