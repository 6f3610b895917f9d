import type { Oid } from "../../change/types.ts";
import { Git } from "../../git/run.ts";
import { nowInSeconds } from "../../records/envelope.ts";

export const TARGET = "refs/heads/main";

export type Files = Record<string, string>;

const FIRST_FILES: Files = {
  "README.md": "# shop\n",
  "src/cart.js": "export const total = (items) => items.reduce((sum, item) => sum + item.price, 0);\n",
  "src/auth/session.js": "export const SESSION_MINUTES = 30;\n",
};

const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;

/** The repository that the demo's gate protects. Builders' branches are written straight into it, as if pushed. */
export class Shop {
  readonly #git: Git;

  private constructor(dir: string) {
    this.#git = new Git(dir);
  }

  static async create(dir: string): Promise<Shop> {
    const shop = new Shop(dir);
    await shop.#git.run(["init", "--quiet", "--bare", "--initial-branch=main"]);
    await shop.commit(TARGET, undefined, "Open the shop", FIRST_FILES);
    return shop;
  }

  async commit(ref: string, parent: Oid | undefined, message: string, files: Files): Promise<Oid> {
    const input = [
      `commit ${ref}\ncommitter Demo <demo@example.invalid> ${nowInSeconds()} +0000\n${data(message)}`,
      parent ? `from ${parent}\n` : "",
      ...Object.entries(files).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`),
    ];
    await this.#git.run(["fast-import", "--quiet", "--force"], { input: input.join("") });
    return this.tip(ref);
  }

  async tip(ref = TARGET): Promise<Oid> {
    return (await this.#git.run(["rev-parse", ref])).stdout.toString().trim();
  }

  /** Whether the target holds a commit. */
  async holds(commit: Oid): Promise<boolean> {
    return (await this.#git.run(["merge-base", "--is-ancestor", commit, TARGET], { mayFail: true })).code === 0;
  }
}
