import { identitiesOf, type Ownership } from "../policy/codeowners.ts";
import { type Demands, demandsOf } from "../policy/demands.ts";
import type { Identity } from "../policy/identity.ts";
import { asksForOwners, isNamedApprover } from "../policy/naming.ts";
import type { Received } from "../records/envelope.ts";
import type { Subject } from "../records/schemas.ts";
import { sameSubject } from "../records/subject.ts";
import type { Authority, Dossier, Noted } from "./facts.ts";
import { authorsOf, builderOf, voucherOf } from "./standing.ts";

/** A dossier under an authority, with what several rules need from both. */
export interface Case {
  authority: Authority;
  dossier: Dossier;
  authors: ReadonlySet<string>;
  demands: Demands;
}

export function caseOf(authority: Authority, dossier: Dossier): Case {
  const builder = builderOf(authority, dossier.proposal) ?? { name: dossier.proposal.builder, teams: [] };
  const demands = demandsOf({ policy: authority.policy, change: dossier.change, builder, task: dossier.task?.payload });
  return { authority, dossier, authors: authorsOf(authority, dossier), demands };
}

/** The records that are for the current revision's exact subject. */
export const onSubject = <R extends { payload: Subject }>({ dossier }: Case, records: R[]): R[] =>
  records.filter(({ payload }) => sameSubject(payload, dossier.proposal.payload));

/** Whether the policy names this person as an approver of the change: in a list, or as the owner of one of its paths. */
export function mayApprove(
  { policy, keyring }: Authority,
  ownerships: Ownership[] | undefined,
  person: Identity,
): boolean {
  if (isNamedApprover(policy, person)) return true;
  if (!asksForOwners(policy)) return false;
  const owners = new Set(ownerships?.flatMap((ownership) => ownership.owners));
  return (
    person.roles.includes("approver") && [...owners].some((owner) => identitiesOf(owner, keyring).includes(person))
  );
}

/** Whether a record is the word of one of the change's approvers, who is not its author. */
export function isApproversWord({ authority, dossier, authors }: Case, record: Received): boolean {
  const person = voucherOf(authority, record, "approver");
  return person !== undefined && !authors.has(person.name) && mayApprove(authority, dossier.sighting.owners, person);
}

/** The waivers that lift one objection or rejection for this subject. */
export const waiversOf = (c: Case, id: string): Noted<"waiver">[] =>
  onSubject(c, c.dossier.waivers).filter((waiver) => waiver.payload.record_id === id && isApproversWord(c, waiver));
