import type { Authority } from "../decide/facts.ts";
import { GateError, isRefusalCode, REFUSALS } from "../errors.ts";
import type { Forge } from "../forge/connect.ts";
import { Notebook } from "../forge/notebook.ts";
import { headRefOf, isStillOpen, numberIn, type PullRequest, pusherOf } from "../forge/pulls.ts";
import { mergeBase } from "../git/merge-base.ts";
import type { RequestFile } from "../ledger/board.ts";
import { historyOf } from "../ledger/history.ts";
import { jsonDigest, policyDigest } from "../policy/digest.ts";
import { isLeftToBuilder, isSettledBy, requestsAt } from "./ownership.ts";
import { judgeAuthor, judgePusher, type Refusal } from "./refusals.ts";
import { fetchHead, type Station, warn } from "./station.ts";
import { voiceOf } from "./voice.ts";

/** What was last made of a pull request. It is looked at again only when something in `grounds` has changed. */
interface Ruling {
  grounds: string;
  refusal?: Refusal;
}

/** What one pass over the pull requests works from. */
interface Pass {
  authority: Authority;
  /** A digest of all that an operator could change to turn a refusal round. */
  rules: string;
  /** Open requests, by source ref. */
  open: Map<string, RequestFile>;
}

/** How long the forge may take to show a head's ref, and who pushed it. */
const PATIENCE_MS = 60_000;
const [TITLE_LENGTH, DESCRIPTION_LENGTH] = [1000, 65_536];

/** Any other refusal would be repeated for as long as the head and the rules stay the same. */
const isFleeting = (code: keyof typeof REFUSALS): boolean =>
  REFUSALS[code] >= 500 || ["source_moved", "promotion_in_progress", "request_closed"].includes(code);

/** Keeps the gate's requests in step with the forge's pull requests. */
export class Relay {
  readonly #station: Station;
  readonly #forge: Forge;
  readonly #name: string;
  readonly #rulings: Notebook<Ruling>;
  /** For each pull request whose head the forge has not finished taking in: that head, and since when. */
  readonly #awaited = new Map<number, { head: string; since: number }>();

  static async open(station: Station, forge: Forge, name: string): Promise<Relay> {
    const rulings = await Notebook.open<Ruling>(station.ledger.database.knex, `relay ${station.repository}`);
    return new Relay(station, forge, name, rulings);
  }

  private constructor(station: Station, forge: Forge, name: string, rulings: Notebook<Ruling>) {
    this.#station = station;
    this.#forge = forge;
    this.#name = name;
    this.#rulings = rulings;
  }

  /** Proposes each new head, and withdraws what is no longer wanted. A failure with one holds up no other. */
  async follow(pulls: PullRequest[]): Promise<{ refusals: Map<number, Refusal>; isUnsettled: boolean }> {
    const pass = await this.#begin();
    const listed = new Map(pulls.map((pull) => [pull.number, pull]));
    const failed = (number: number) => (error: unknown) =>
      warn(this.#station, `cannot relay pull request ${number}`, error);
    for (const [source, file] of pass.open) {
      const number = file.history.proposal.signer === this.#name && numberIn(source);
      if (number) await this.#withdrawIfUnwanted(pass, file, number, listed.get(number)).catch(failed(number));
    }
    for (const pull of pulls) {
      this.#station.signal.throwIfAborted();
      await this.#consider(pass, pull).catch(failed(pull.number));
    }

    const refusals = new Map<number, Refusal>();
    for (const [key, { refusal }] of this.#rulings.notes) {
      if (!listed.has(Number(key))) await this.#rulings.delete(key);
      else if (refusal) refusals.set(Number(key), refusal);
    }
    for (const number of this.#awaited.keys()) if (!listed.has(number)) this.#awaited.delete(number);
    const isUnsettled = [...this.#awaited.values()].some(({ since }) => Date.now() - since < PATIENCE_MS);
    return { refusals, isUnsettled };
  }

  async #begin(): Promise<Pass> {
    const { ledger, repository, policy } = this.#station;
    const { keyring } = await ledger.configs.current();
    const suspended = await ledger.situations.suspensions(ledger.journal.reading());
    const files = await ledger.board.open(repository);
    return {
      authority: { policy, keyring, suspended },
      rules: jsonDigest([policyDigest(policy), keyring.digest, [...suspended.identities], [...suspended.roles]]),
      open: new Map(files.map((file) => [file.history.proposal.payload.source_ref, file])),
    };
  }

  async #whyUnwanted({ authority, open }: Pass, number: number, pull?: PullRequest): Promise<string | undefined> {
    if (pull?.draft) return "is a draft";
    if (pull) return isLeftToBuilder(authority, pull, open) ? "is its builder's to propose" : undefined;
    return (await isStillOpen(this.#forge, authority.policy.target, number))
      ? undefined
      : "was closed, or has another base";
  }

  async #withdrawIfUnwanted(pass: Pass, file: RequestFile, number: number, pull?: PullRequest): Promise<void> {
    const { ledger, repository } = this.#station;
    // The gate's own push closes a pull request before its receipt is in.
    const why = !file.history.intent && (await this.#whyUnwanted(pass, number, pull));
    if (!why) return;
    const voice = await voiceOf(ledger, pass.authority, this.#name);
    await voice("control", {
      action: "withdraw",
      repository,
      request_id: file.id,
      reason: `Pull request ${number} ${why}.`,
    });
  }

  async #consider(pass: Pass, pull: PullRequest): Promise<void> {
    const key = String(pull.number);
    const own = pass.open.get(headRefOf(pull.number));
    const isProposed = own?.history.proposal.payload.candidate_commit === pull.head;
    // When what lies under a head lands, the head has a new base.
    const isAstray = isProposed && own.dossier.sighting.position.base === "astray";
    if (pull.draft || own?.history.intent) return;
    if (
      (isProposed && !isAstray) ||
      isLeftToBuilder(pass.authority, pull, pass.open) ||
      (await this.#isSettled(pull))
    ) {
      return this.#rulings.delete(key);
    }
    const grounds = jsonDigest([pull.head, pass.rules, isAstray && own.history.proposal.id]);
    if (this.#rulings.notes.get(key)?.grounds === grounds) return;

    const outcome = judgeAuthor(pass.authority, pull) ?? (await this.#propose(pass, pull, own));
    if (outcome === "awaited") return;
    this.#awaited.delete(pull.number);
    if (outcome === "proposed") await this.#rulings.delete(key);
    else await this.#rulings.set(key, { grounds, refusal: outcome === "nothing new" ? undefined : outcome });
  }

  async #isSettled(pull: PullRequest): Promise<boolean> {
    const { ledger, repository } = this.#station;
    const histories = await requestsAt(ledger.journal.reading(), repository, pull.head);
    return histories.some((history) => isSettledBy(history, pull, this.#name));
  }

  /** Notes that a head is awaited, and says whether there is time left. */
  #mayAwait({ number, head }: PullRequest): boolean {
    const known = this.#awaited.get(number);
    const since = known?.head === head ? known.since : Date.now();
    this.#awaited.set(number, { head, since });
    return Date.now() - since < PATIENCE_MS;
  }

  async #propose(
    { authority }: Pass,
    pull: PullRequest,
    own?: RequestFile,
  ): Promise<Refusal | "proposed" | "awaited" | "nothing new"> {
    const { ledger, repository, policy } = this.#station;
    const voice = await voiceOf(ledger, authority, this.#name);
    const [fetched, pusher] = await Promise.all([
      fetchHead(this.#station, pull.number, pull.head),
      pusherOf(this.#forge, pull),
    ]);
    if ((!(fetched && pusher) && this.#mayAwait(pull)) || !fetched) return "awaited";
    const refusal = judgePusher(authority, pull, pusher);
    if (refusal) return refusal;

    // With no merge base to name, the tip stands in, and intake says what is wrong.
    const mirror = await ledger.mirrors.of(repository);
    const base = (fetched.invalid.size === 0 && (await mergeBase(mirror, fetched.tip, pull.head))) || fetched.tip;
    const current = own?.history.proposal.payload;
    if (base === pull.head || (current?.candidate_commit === pull.head && current.base_commit === base))
      return "nothing new";
    try {
      await voice("proposal", {
        repository,
        request_id: own?.id ?? (await this.#freeId(pull.number)),
        base_commit: base,
        candidate_commit: pull.head,
        target_ref: policy.target,
        source_ref: headRefOf(pull.number),
        author: pull.author,
        title: pull.title.slice(0, TITLE_LENGTH).toWellFormed() || `Pull request ${pull.number}`,
        description: pull.body.slice(0, DESCRIPTION_LENGTH).toWellFormed() || undefined,
      });
      return "proposed";
    } catch (error) {
      if (!(error instanceof GateError) || !isRefusalCode(error.code) || isFleeting(error.code)) throw error;
      return { code: error.code, reason: error.message, remedy: error.remedy };
    }
  }

  /** A closed request is final, so a pull request that is reopened becomes pr-7-2. */
  async #freeId(number: number): Promise<string> {
    const { ledger, repository } = this.#station;
    for (let life = 1; ; life++) {
      const request_id = life === 1 ? `pr-${number}` : `pr-${number}-${life}`;
      if (!(await historyOf(ledger.journal.reading(), { repository, request_id }))) return request_id;
    }
  }
}
