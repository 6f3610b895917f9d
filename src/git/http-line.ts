import { LIMITS } from "../limits.ts";
import { Dialogue } from "./dialogue.ts";
import { commandLine, type Line, type ListedRef, listingSeconds, type Order } from "./line.ts";
import type { Mirror } from "./mirror.ts";
import { DELIMITER, FLUSH, packet, packetLength } from "./packets.ts";
import { assertComplete } from "./quarantine.ts";
import type { Access } from "./remote.ts";
import { type Git, type GitOptions, resultOf, stop } from "./run.ts";

const END_OF_ADVERTISEMENT = 0;
const END_OF_RESPONSE = 2;
const BAND = { pack: 1, error: 3 };
/** Git's helper was written for short lives, so one that is never left idle is replaced. */
const HELPER_LIFE_MS = 5 * 60_000;
const MOST_PREFIXES = 64;
const LISTING_BYTES = 256 * 1024 * 1024;

/** The remote tries every prefix on every ref, so many names are asked for by the folders that hold them. */
function prefixesOf(refs: string[]): string[] {
  if (refs.length <= MOST_PREFIXES) return refs;
  const depth = refs.reduce((most, ref) => Math.max(most, ref.split("/").length), 0) - 1;
  return prefixesOf([...new Set(refs.map((ref) => ref.split("/", depth).join("/")))]);
}

/**
 * Protocol version 2 through git's own HTTP helper, which stays running and keeps its connection. A listing is then
 * one request and no process, and a download one request and one process, where `git fetch` takes three requests.
 */
class HttpLine implements Line {
  readonly #git: Git;
  readonly #helper: Dialogue;
  #capabilities: string[] = [];

  constructor(git: Git, { url, protocol, config, env }: Access) {
    this.#git = git;
    this.#helper = new Dialogue(git.start([`remote-${protocol}`, url, url], { config, env }));
  }

  get open(): boolean {
    return this.#helper.open;
  }

  /** False when the remote speaks only an older protocol. */
  connect(): Promise<boolean> {
    return this.#helper.ask("stateless-connect git-upload-pack\n", listingSeconds(), async () => {
      if ((await this.#helper.line()) !== "") return false;
      const offered = await this.#lines(END_OF_ADVERTISEMENT);
      this.#capabilities = offered.filter((line) => line.startsWith("object-format="));
      return true;
    });
  }

  async list(refs: string[]): Promise<ListedRef[]> {
    const request = this.#request("ls-refs", ["symrefs", ...prefixesOf(refs).map((prefix) => `ref-prefix ${prefix}`)]);
    const lines = await this.#helper.ask(request, listingSeconds(), () => this.#lines(END_OF_RESPONSE));
    return lines.map((line) => {
      const [value = "", name = ""] = line.split(" ");
      return { name, value, symbolic: line.includes(" symref-target:") };
    });
  }

  async download({ wants, have, fsck }: Order, quarantine: GitOptions): Promise<void> {
    const terms = [...wants.map((oid) => `want ${oid}`), ...(have ? [`have ${have}`] : [])];
    const request = this.#request("fetch", ["thin-pack", "ofs-delta", "no-progress", ...terms, "done"]);
    const indexer = this.#git.start(["index-pack", "--stdin", "--fix-thin", ...(fsck ? ["--strict"] : [])], quarantine);
    const relay = async (): Promise<void> => {
      for await (const data of this.#packets(END_OF_RESPONSE)) {
        if (data[0] === BAND.error) throw new Error(data.toString("utf8", 1));
        if (data[0] === BAND.pack) await new Promise((written) => indexer.stdin.write(data.subarray(1), written));
      }
      indexer.stdin.end();
    };
    try {
      await Promise.all([resultOf(indexer, quarantine), this.#helper.ask(request, LIMITS.remoteGitSeconds, relay)]);
    } catch (error) {
      stop(indexer);
      this.#helper.close();
      throw error;
    }
    // With --strict, git has already found every object that the pack refers to.
    if (!fsck) await assertComplete(this.#git, wants, quarantine);
  }

  #request(command: string, terms: string[]): string {
    const head = [`command=${command}`, ...this.#capabilities];
    return [...head.map(packet), DELIMITER, ...terms.map(packet), FLUSH].join("");
  }

  async *#packets(end: number): AsyncGenerator<Buffer> {
    for (let previous: number | undefined; ; ) {
      const length = packetLength(await this.#helper.bytes(4));
      if (Number.isNaN(length)) throw new Error("the answer is not in git's protocol");
      // A whole response ends with a flush. Without it, a request that failed would say that refs are absent.
      if (length === END_OF_RESPONSE && previous !== 0) await this.#helper.hangUp();
      if (length === end) return;
      previous = length;
      if (length <= 4) continue;
      const data = await this.#helper.bytes(length - 4);
      if (data.toString("latin1", 0, 4) === "ERR ") throw new Error(data.toString("utf8", 4));
      yield data;
    }
  }

  async #lines(end: number): Promise<string[]> {
    const lines: string[] = [];
    let bytes = 0;
    for await (const data of this.#packets(end)) {
      bytes += data.length;
      if (bytes > LISTING_BYTES) throw new Error(`the list of refs is over ${LISTING_BYTES} bytes`);
      lines.push(data.toString("latin1").replace(/\n$/, ""));
    }
    return lines;
  }
}

const latest = new WeakMap<Git, { key: string; line: HttpLine; usable: boolean; since: number }>();

/** The cheapest line that the remote allows. A helper serves only the address and credential that it began with. */
export async function lineTo({ git }: Mirror, access: Access): Promise<Line> {
  if (!access.protocol.startsWith("http")) return commandLine(git, access);
  const key = JSON.stringify(access);
  let kept = latest.get(git);
  if (kept?.key !== key || !kept.line.open || Date.now() - kept.since > HELPER_LIFE_MS) {
    const line = new HttpLine(git, access);
    kept = { key, line, usable: await line.connect(), since: Date.now() };
    latest.set(git, kept);
  }
  return kept.usable ? kept.line : commandLine(git, access);
}
