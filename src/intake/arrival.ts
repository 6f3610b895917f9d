import { isUnmet } from "../decide/conditions.ts";
import type { Authority, Notes } from "../decide/facts.ts";
import { isSuspended } from "../decide/standing.ts";
import { GateError, isRefusalCode, REFUSALS, type RefusalCode } from "../errors.ts";
import type { Config } from "../home/home.ts";
import type { Draft } from "../journal/entries.ts";
import type { Reading } from "../journal/shelves.ts";
import { type History, historyOf, type RequestKey } from "../ledger/history.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { invalidPolicy } from "../ledger/situation.ts";
import type { Identity } from "../policy/identity.ts";
import type { Received } from "../records/envelope.ts";
import type { Role } from "../records/fields.ts";
import type { Kind } from "../records/schemas.ts";
import type { Condition } from "../views/status.ts";

/** A record whose signature has been verified, while it is being judged. */
export interface Arrival<K extends Kind> {
  ledger: Ledger;
  config: Config;
  record: Received<K>;
  identity: Identity;
  /** The record is journaled only if nothing read through this has changed. Otherwise it is judged again. */
  reading: Reading;
  /** Kept from one judging to the next. */
  work: { contactedRemote?: boolean; seen?: { after: number; notes: Promise<Notes["proposal"]> } };
}

/** Judges one kind of record. It throws the refusal, or returns what to note beside it and any entries that follow from it. */
export type Admit<K extends Kind> = (arrival: Arrival<K>) => Promise<{ notes: Notes[K]; also?: Draft[] }>;

type Anyone = Omit<Arrival<Kind>, "record">;

export function notPermitted({ identity }: Anyone, deed: string, role: Role, repository?: string): GateError {
  const remedy = identity.roles.includes(role)
    ? `An operator names it for that in policy/${repository}.yaml`
    : `That takes the ${role} role, and ${identity.name} is ${identity.roles.join(" and ")}. Use the right key.`;
  return new GateError(
    "not_permitted",
    `${identity.name} may not ${deed}${repository ? ` in ${repository}` : ""}.`,
    remedy,
  );
}

export async function assertEnabled({ ledger, reading, identity }: Anyone, role: Role): Promise<void> {
  if (!isSuspended(await ledger.situations.suspensions(reading), identity.name, role)) return;
  throw new GateError(
    "identity_disabled",
    `An operator has disabled ${identity.name} as a ${role}.`,
    "An operator lifts that with: gate enable",
  );
}

/** An unknown repository is refused like one that does not name the signer, so that its name gives nothing away. */
export async function authorityFor(arrival: Anyone, repository: string, role: Role, deed: string): Promise<Authority> {
  const { ledger, reading, config, identity } = arrival;
  if (!identity.roles.includes(role)) throw notPermitted(arrival, deed, role, repository);
  const authority = await ledger.situations.authority(reading, config, repository);
  if (authority) return authority;
  const invalid = invalidPolicy(config, repository);
  throw invalid
    ? new GateError("config_invalid", `The policy of ${repository} is invalid.`, invalid.remedy)
    : notPermitted(arrival, deed, role, repository);
}

/** The signer holds the role, the policy names it for this, and it is not disabled. */
export async function permit(
  arrival: Anyone,
  { repository, role, deed }: { repository: string; role: Role; deed: string },
  isNamed: (authority: Authority) => boolean | Promise<boolean>,
): Promise<Authority> {
  const authority = await authorityFor(arrival, repository, role, deed);
  if (!(await isNamed(authority))) throw notPermitted(arrival, deed, role, repository);
  await assertEnabled(arrival, role);
  return authority;
}

export const noSuchRequest = ({ repository, request_id }: RequestKey): GateError =>
  new GateError(
    "not_found",
    `There is no request ${request_id} in ${repository}.`,
    "To see the open ones, run: gate list",
  );

export async function knownRequest({ reading }: Anyone, key: RequestKey): Promise<History> {
  const history = await historyOf(reading, key);
  if (history) return history;
  throw noSuchRequest(key);
}

export function assertOpen({ closing, proposal }: History): void {
  if (!closing) return;
  const message = `${proposal.payload.request_id} was ${closing.kind === "receipt" ? "promoted" : "withdrawn"}, which is final.`;
  throw new GateError("request_closed", message, "Propose further work under a new request id.");
}

export function assertAtRest({ intent, proposal }: History): void {
  if (!intent) return;
  const { request_id } = proposal.payload;
  throw new GateError(
    "promotion_in_progress",
    `${request_id} is being pushed to the target.`,
    `Wait for the outcome: gate status ${request_id} --wait`,
  );
}

const PRECEDENCE: string[] = Object.keys(REFUSALS);

/** Refuses with the first, in the order of codes, of the conditions that keep a record out. */
export function assertMet(conditions: Condition[]): void {
  const [first] = conditions
    .filter(isUnmet)
    .filter(({ code }) => isRefusalCode(code))
    .sort((a, b) => PRECEDENCE.indexOf(a.code) - PRECEDENCE.indexOf(b.code));
  if (first) throw new GateError(first.code as RefusalCode, first.reason, first.remedy);
}

export async function assertStored(
  { ledger }: Anyone,
  artifacts: { name: string; sha256: string }[] = [],
): Promise<void> {
  for (const { name, sha256 } of artifacts) {
    if ((await ledger.artifacts.sizeOf(sha256)) !== undefined) continue;
    throw new GateError(
      "artifact_missing",
      `The gate does not hold the artifact ${name}.`,
      `Upload it first: PUT /v1/artifacts/${sha256}`,
    );
  }
}
