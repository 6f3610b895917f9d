import type { Oid } from "../change/types.ts";
import { LIMITS } from "../limits.ts";
import { assertComplete } from "./quarantine.ts";
import type { Access } from "./remote.ts";
import type { Git, GitOptions } from "./run.ts";

/** A ref as the remote lists it. Each byte of the name is one character, so that no two names can read alike. */
export interface ListedRef {
  name: string;
  value: string;
  symbolic: boolean;
}

export interface Order {
  wants: Oid[];
  /** A commit that the remote probably shares with the mirror. */
  have: Oid | undefined;
  fsck: boolean;
}

/** A way to read from a remote. Names and objects are asked for apart, so git never gets to guess at a name. */
export interface Line {
  /** Lists these refs where they exist, and perhaps others. */
  list(refs: string[]): Promise<ListedRef[]>;
  /** Writes a pack that makes every wanted object complete. */
  download(order: Order, quarantine: GitOptions): Promise<void>;
}

/** Listing is quick, so a silent remote is given up on long before a large download would be. */
export const listingSeconds = (): number => LIMITS.remoteGitSeconds / 10;

/** Works with any remote, at the price of a connection and several processes for each call. */
export const commandLine = (git: Git, { url, config, env }: Access): Line => ({
  async list(refs) {
    // Patterns would not shorten the remote's answer, and git matches each against every ref.
    const only = refs.every((ref) => ref.startsWith("refs/heads/")) ? ["--heads"] : [];
    const options = { config, env, timeoutSeconds: listingSeconds() };
    const { stdout } = await git.run(["ls-remote", "--symref", ...only, "--", url], options);
    const rows = Array.from(stdout.toString("latin1").matchAll(/^(.+)\t(.+)$/gm));
    const symbolic = new Set(rows.filter(([row]) => row.startsWith("ref: ")).map(([, , name]) => name));
    return rows.map(([, value = "", name = ""]) => ({ name, value, symbolic: symbolic.has(name) }));
  },

  async download({ wants, fsck }, quarantine) {
    const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];
    await git.run(["fetch", ...flags, "--stdin", "--", url], {
      ...quarantine,
      input: `${wants.join("\n")}\n`,
      config: { ...config, "fetch.fsckObjects": String(fsck), "fetch.unpackLimit": "1" },
      env: { ...env, ...quarantine.env },
    });
    // From a shallow remote, git brings history with a hole in it and only warns.
    await assertComplete(git, wants, quarantine);
  },
});
