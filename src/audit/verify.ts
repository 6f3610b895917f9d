import { statSync } from "node:fs";
import type { Entry } from "../journal/entries.ts";
import { type Kind, PAYLOADS } from "../records/schemas.ts";
import type { Head } from "../records/statements.ts";
import type { GateInfo } from "../views/gate.ts";
import { Archive } from "./archive.ts";
import { checkArrival } from "./arrivals.ts";
import type { Link } from "./chain.ts";
import type { Comparison } from "./comparison.ts";
import { fault, faultIn } from "./faults.ts";
import type { Folder } from "./folder.ts";
import { InForce } from "./in-force.ts";
import { readerBefore } from "./past.ts";
import { isDuring, isWithin, type Period } from "./period.ts";
import { checkPromotion } from "./promotion.ts";
import type { Report, TargetReport } from "./report.ts";
import { Signers } from "./signers.ts";
import { Targets } from "./targets.ts";
import { Trust } from "./trust.ts";

export interface VerifyOptions extends Period {
  /** A real repository, against which the export is checked too. */
  comparison?: Comparison;
}

/** Enough to keep the signature threads busy, with only a few packs open at a time. */
const CHECKS_AT_ONCE = 48;

const isRecord = (entry: Entry): entry is Entry<Kind> => Object.hasOwn(PAYLOADS, entry.kind);

const isStatement = (entry: Entry): entry is Entry<"intent" | "receipt" | "move"> =>
  entry.kind === "intent" || entry.kind === "receipt" || entry.kind === "move";

/** One pass over an export. */
class Verifier {
  readonly targets = new Targets();
  signatures = 0;
  readonly #folder: Folder;
  readonly #archive: Archive;
  readonly #trust: Trust;
  readonly #options: VerifyOptions;
  readonly #signers: Signers;
  readonly #inForce = new InForce();
  readonly #retries = new Map<string, number>();
  /** Only a control or a statement gains anything by being replayed. */
  readonly #seen = new Set<string>();
  readonly #unnamedPacks: Set<string>;

  constructor(folder: Folder, archive: Archive, trust: Trust, options: VerifyOptions) {
    this.#folder = folder;
    this.#archive = archive;
    this.#trust = trust;
    this.#options = options;
    this.#signers = new Signers(trust.id);
    this.#unnamedPacks = new Set(folder.packFiles());
  }

  /** Entries are checked side by side, and their faults are taken in order, so the first one is named. */
  async run(signed: Head): Promise<void> {
    const underWay: Promise<Error | undefined>[] = [];
    const settle = async (keep: number): Promise<void> => {
      while (underWay.length > keep) {
        const error = await underWay.shift();
        if (!error) continue;
        await Promise.all(underWay.splice(0));
        throw error;
      }
    };
    try {
      for await (const link of this.#folder.links()) {
        if (link.head.seq > signed.seq) break;
        underWay.push(
          this.#check(link).then(
            () => undefined,
            (cause) => faultIn(link.entry, cause),
          ),
        );
        await settle(CHECKS_AT_ONCE);
      }
    } finally {
      await settle(0);
    }
    this.#checkEnd(signed);
  }

  /** Whatever depends on order is taken before the first await. The rest reads only what came before the entry. */
  async #check(link: Link): Promise<void> {
    this.#archive.add(link);
    const checked = this.#checkByKind(link.entry);
    this.#trust.pass(link.head);
    return checked;
  }

  async #checkByKind(entry: Entry): Promise<void> {
    const isSigned = isRecord(entry) || isStatement(entry);
    if (isSigned !== "jws" in entry || isRecord(entry) !== "signer" in entry)
      throw fault("It is not in the form of its kind.");
    if (isSigned) this.signatures++;
    if (isRecord(entry)) return this.#checkRecord(entry);
    if (isStatement(entry)) return this.#checkStatement(entry);
    if (entry.kind === "keys") this.#signers.note(entry);
    if (entry.kind === "keys" || entry.kind === "policy") this.#inForce.note(entry);
    if (entry.kind !== "policy") return;
    const most = Math.max(entry.policy.limits.retries, this.#retries.get(entry.repository) ?? 0);
    this.#retries.set(entry.repository, most);
  }

  #assertFirstUse({ id }: { id: string }): void {
    if (this.#seen.has(id)) throw fault("It repeats an earlier entry.");
    this.#seen.add(id);
  }

  async #checkRecord(record: Entry<Kind>): Promise<void> {
    const counted = isWithin(this.#options, record);
    if (record.kind === "control") {
      this.#assertFirstUse(record);
      const { seq, at, signer, payload } = record;
      if (counted && payload.action === "accept_rollback") {
        const detail = `${signer} accepted the loss of the journal's end, up to ${payload.lost_head}: ${payload.reason}`;
        this.targets.notices.push({ seq, at, kind: "rollback", repository: null, detail });
      }
    }
    const roles = await this.#signers.rolesBehind(record);
    // A control goes on working after its period.
    if (!counted && record.kind !== "control") return;
    await checkArrival(record, { reader: readerBefore(this.#archive, record.seq), roles, retries: this.#retries });
  }

  /** A forged statement is named as forged, whatever else is wrong with it. */
  async #checkStatement(entry: Entry<"intent" | "receipt" | "move">): Promise<void> {
    for (const outcome of await Promise.allSettled([this.#trust.statement(entry), this.#follow(entry)]))
      if (outcome.status === "rejected") throw outcome.reason;
  }

  async #follow(entry: Entry<"intent" | "receipt" | "move">): Promise<void> {
    const counted = isWithin(this.#options, entry);
    this.#assertFirstUse(entry);
    this.targets.follow(entry, counted);
    if (entry.kind === "move" && entry.payload.move === "adopted") this.#options.comparison?.consider(entry.payload);
    if (entry.kind !== "intent") return;

    const { seq, payload: intent } = entry;
    const { head } = intent;
    if (!(head.seq >= 0 && head.seq < seq) || this.#archive.entryAt(head.seq + 1).prev !== head.hash)
      throw fault(`The promoter signed it on another journal: entry ${head.seq} is not the one that it saw.`);
    const [rules, pack] = [this.#inForce.rulesFor(intent), this.#folder.readPack(intent.pack)];
    this.#unnamedPacks.delete(this.#folder.packFile(intent.pack));
    if (!counted) return;
    const members = await checkPromotion(readerBefore(this.#archive, seq), rules, intent, pack);
    await this.#options.comparison?.checkBlobs(rules.policy, intent, members, pack);
  }

  #checkEnd(signed: Head): void {
    const { head, bytes } = this.#archive;
    if (head.seq < signed.seq) throw fault(`The journal is cut short: it has ${head.seq} of ${signed.seq} entries.`);
    if (head.hash !== signed.hash) throw fault(`Entry ${head.seq} is not the one that the gate signed as its head.`);
    if (statSync(this.#folder.journal).size !== bytes) {
      const remedy = "If an export was interrupted, run it again. Otherwise someone has added to the file.";
      throw fault(`The journal goes on past entry ${head.seq}, its signed head.`, remedy);
    }
    this.#trust.assertPinned();
    const [stray] = this.#unnamedPacks;
    if (stray) throw fault(`No intent names ${stray}`);
  }
}

/** Derives every promotion in an export again, trusting only `trusted`. It throws the first thing that is wrong. */
export async function verifyExport(folder: Folder, trusted: GateInfo, options: VerifyOptions = {}): Promise<Report> {
  const trust = new Trust(trusted);
  const { seq, hash, iat } = await trust.head(folder.signedHead());
  const archive = new Archive(folder);
  const verifier = new Verifier(folder, archive, trust, options);
  await verifier.run({ seq, hash }).finally(() => archive.close());

  const { byRepository, notices, skipped } = verifier.targets;
  const accounts = await options.comparison?.accountFor(byRepository, isDuring({ until: options.until }, iat));
  const targets = Array.from(byRepository, ([repository, { trail, ...tally }]): TargetReport => {
    const { target_ref, adopted, tip } = trail;
    return { repository, target_ref, adopted, tip, ...tally, account: accounts?.get(repository) };
  });
  const isBypassed = ({ repository, account }: TargetReport): boolean =>
    account !== undefined &&
    (account.bypass.length > 0 ||
      notices.some((notice) => notice.repository === repository && ["bypass", "rewind"].includes(notice.kind)));
  return {
    verified: !targets.some(isBypassed),
    gate: trust.id,
    head: { seq, hash, signed_at: new Date(iat * 1000).toISOString() },
    signatures: verifier.signatures + 1,
    skipped,
    targets,
    notices,
  };
}
