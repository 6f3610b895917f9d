import { fingerprintOf } from "../change/fingerprint.ts";
import type { Change, LineRange, Oid } from "../change/types.ts";
import { isUnmet } from "../decide/conditions.ts";
import { type Evaluation, evaluate } from "../decide/evaluate.ts";
import type { Authority, Control, Evidence, Proposal, Sighting } from "../decide/facts.ts";
import { builderOf } from "../decide/standing.ts";
import { filesInQuestion } from "../decide/verdict-rule.ts";
import { GateError } from "../errors.ts";
import { changedLines, readChange } from "../git/changes.ts";
import type { Mirror } from "../git/mirror.ts";
import type { RequestFile } from "../ledger/board.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { type Placing, place } from "../ledger/sight.ts";
import type { Keyring } from "../policy/keyring.ts";
import type { Policy } from "../policy/schema.ts";
import type { Received } from "../records/envelope.ts";
import { sameSubject } from "../records/subject.ts";
import type { Promoter } from "./context.ts";
import { permitsIn, unverifiedAmong } from "./genuine.ts";
import { Issuers } from "./issuers.ts";

/** A change as the promoter read it from its own mirror. */
export interface Studied {
  change: Change;
  fingerprint: string;
  /** Every commit and tree that was read. */
  objects: Oid[];
  lines: Map<string, LineRange[]>;
  placed?: { tip: Oid; policy: Policy; placing: Placing };
  judged?: { file: RequestFile; authority: Authority; sighting: string; evaluation: Evaluation };
}

export async function lostAmong({ artifacts }: Ledger, evidence: Evidence[]): Promise<string[]> {
  const digests = [...new Set(evidence.flatMap(({ payload }) => payload.artifacts?.map(({ sha256 }) => sha256) ?? []))];
  const lost: string[] = [];
  for (const digest of digests) if (!(await artifacts.isIntact(digest))) lost.push(digest);
  return lost;
}

/** The promoter's own facts about one repository's open requests. It takes none of them from the journal. */
export class Inspector {
  readonly issuers: Issuers;
  readonly #promoter: Promoter;
  readonly #mirror: Mirror;
  /** By proposal id. */
  readonly #studied = new Map<string, Studied>();

  constructor(promoter: Promoter, mirror: Mirror) {
    this.issuers = Issuers.of(promoter);
    this.#promoter = promoter;
    this.#mirror = mirror;
  }

  studied({ dossier }: RequestFile): Studied | undefined {
    return this.#studied.get(dossier.proposal.id);
  }

  keepOnly(files: RequestFile[]): void {
    const open = new Set(files.map(({ dossier }) => dossier.proposal.id));
    for (const id of this.#studied.keys()) if (!open.has(id)) this.#studied.delete(id);
  }

  /** Reads a change whose candidate has been fetched. Returns why it cannot be read, if that is the change's own fault. */
  async study({ id, payload }: Proposal): Promise<string | undefined> {
    if (this.#studied.has(id)) return undefined;
    try {
      const read = await readChange(this.#mirror, payload.base_commit, payload.candidate_commit);
      this.#studied.set(id, { ...read, fingerprint: fingerprintOf(read.change.files), lines: new Map() });
      return undefined;
    } catch (error) {
      if (error instanceof GateError && (error.code === "object_invalid" || error.code === "too_large")) {
        return error.message;
      }
      throw error;
    }
  }

  /** How each studied change stands to `tip`. */
  async place(files: RequestFile[], policy: Policy, tip: Oid): Promise<Map<RequestFile, Placing>> {
    const known = files.flatMap((file) => this.studied(file) ?? []);
    const moved = known.filter(({ placed }) => placed?.tip !== tip || placed.policy !== policy);
    const placings = await place(
      this.#mirror,
      policy,
      tip,
      moved.map(({ change }) => change),
    );
    for (const [i, studied] of moved.entries()) studied.placed = { tip, policy, placing: placings[i] as Placing };
    return new Map(
      files.flatMap((file) => {
        const placing = this.studied(file)?.placed?.placing;
        return placing ? [[file, placing]] : [];
      }),
    );
  }

  /** The ids of those that do not verify. A retry permits only attempts past the limit, so it must be an operator's. */
  async unverified(keyring: Keyring, records: Received[], retries: Control[]): Promise<Set<string>> {
    const { id: gate, witness } = this.#promoter;
    const isVouchedFor = async (record: Received) => (await this.issuers.keyOf(keyring, record)) !== undefined;
    const unverified = await unverifiedAmong(gate, keyring, records, isVouchedFor);
    for (const retry of retries) if (!(await witness.trusts(retry))) unverified.add(retry.id);
    return unverified;
  }

  /** Evaluates a request on verified records and the promoter's own git facts. */
  async judge(file: RequestFile, studied: Studied, authority: Authority, sighting: Sighting): Promise<Evaluation> {
    const { judged, change, fingerprint, lines } = studied;
    const key = JSON.stringify(sighting);
    if (judged?.file === file && judged.authority === authority && judged.sighting === key) return judged.evaluation;

    const { dossier } = file;
    const findings = dossier.verdicts
      .filter(({ payload }) => sameSubject(payload, dossier.proposal.payload))
      .flatMap(({ payload }) => payload.findings);
    for (const edit of filesInQuestion(findings, change.files)) {
      if (!lines.has(edit.path)) lines.set(edit.path, await changedLines(this.#mirror, edit));
    }
    const unverified = await this.unverified(authority.keyring, permitsIn(dossier), dossier.retries);
    // The journal's notes chose which objections and authors were gathered, and name the builder in a queue commit.
    const isAsNoted =
      fingerprint === dossier.fingerprint && builderOf(authority, dossier.proposal)?.name === dossier.proposal.builder;
    const doubt = isAsNoted ? undefined : "the journal describes another change or builder than the proposal does.";
    const evaluation = evaluate(
      { ...authority, unverified },
      { ...dossier, change, fingerprint, changedLines: lines, sighting: { ...sighting, doubt } },
    );
    studied.judged = { file, authority, sighting: key, evaluation };
    return evaluation;
  }
}

/** Why the promoter holds back a change that would be ready if the journal's rows could be believed. */
export function doubtOf(
  file: RequestFile,
  authority: Authority,
  sighting: Sighting,
  own: Evaluation,
): string | undefined {
  const unmet = own.conditions.find(isUnmet);
  if (!unmet || !evaluate(authority, { ...file.dossier, sighting }).ready) return undefined;
  return own.dossier.sighting.doubt ?? `${unmet.name}: ${unmet.reason}`;
}
