import { identitiesOf } from "../policy/codeowners.ts";
import type { Identity } from "../policy/identity.ts";
import type { ApprovalRule } from "../policy/schema.ts";
import type { Received } from "../records/envelope.ts";
import { short, some } from "../text.ts";
import type { Unmet } from "../views/status.ts";
import { type Case, isApproversWord, onSubject, waiversOf } from "./case.ts";
import { type Judged, passed, unmet } from "./conditions.ts";
import type { Approval } from "./facts.ts";
import { distinctSigners, isSuspended } from "./standing.ts";

export interface Rejection {
  rejection: Approval;
  liftedBy: Received[];
}

const isRejection = ({ payload }: Approval): boolean => payload.decision === "rejected";

/** The later word wins by the signer's own clock, so that a delayed or replayed approval cannot undo a rejection. */
const overrules = (approval: Approval, rejection: Approval): boolean =>
  approval.signer === rejection.signer && approval.payload.iat > rejection.payload.iat;

/** A rejection stands against its request and any identical change. */
export function rejectionsOf(c: Case): Rejection[] {
  const { approvals, fingerprint, proposal } = c.dossier;
  const isHere = ({ payload }: Approval): boolean => payload.request_id === proposal.payload.request_id;
  const given = approvals.filter(
    (approval) => !isRejection(approval) && isHere(approval) && isApproversWord(c, approval),
  );
  return approvals
    .filter((approval) => isRejection(approval) && (isHere(approval) || approval.fingerprint === fingerprint))
    .map((rejection) => {
      // Approving a fix does not approve a return to what was rejected.
      const bearing =
        rejection.fingerprint === fingerprint ? given.filter((a) => a.fingerprint === fingerprint) : given;
      const waivers = waiversOf(c, rejection.id).filter(({ signer }) => signer !== rejection.signer);
      return { rejection, liftedBy: [...bearing.filter((approval) => overrules(approval, rejection)), ...waivers] };
    });
}

export function rejected({ dossier }: Case, standing: Rejection[]): Unmet {
  const { request_id } = dossier.proposal.payload;
  const said = standing.map(({ rejection: { signer, payload } }) =>
    payload.comment ? `${signer} (${payload.comment.slice(0, 300)})` : signer,
  );
  const records = standing.map(({ rejection }) => rejection.id);
  const remedy = `It stands until the same person approves, or another approver runs: gate waive ${request_id} ${short(records[0] ?? "")} --reason TEXT`;
  return { ...unmet("gate.rejections", "rejected", `Rejected by ${some(said)}.`, remedy), records };
}

/** Each person's approval of this subject, unless their last word on the change was a rejection. */
function approvalsOf(c: Case): Approval[] {
  const against = c.dossier.approvals.filter((a) => isRejection(a) && a.fingerprint === c.dossier.fingerprint);
  return onSubject(c, c.dossier.approvals).filter(
    (approval) =>
      !isRejection(approval) &&
      isApproversWord(c, approval) &&
      against.every((rejection) => rejection.signer !== approval.signer || overrules(approval, rejection)),
  );
}

/** People of whom `count` must approve. With code owners there is one panel for each set of owners. */
interface Panel {
  members: Identity[];
  /** Which paths it is for, as the start of a sentence. */
  about: string;
}

function panelsOf({ authority: { keyring }, dossier }: Case, rule: ApprovalRule): Panel[] {
  const listed = keyring.listed(rule.approvers, "approver");
  if (!rule.codeowners) return [{ members: listed, about: "" }];
  if (!dossier.sighting.owners?.length) {
    return [{ members: [], about: "CODEOWNERS has not been read for this change yet. " }];
  }
  return dossier.sighting.owners.map(({ owners, paths }) => {
    if (owners.length === 0) return { members: listed, about: `CODEOWNERS gives no owner for ${some(paths)}. ` };
    const members = [...new Set(owners.flatMap((owner) => identitiesOf(owner, keyring)))].filter((i) =>
      i.roles.includes("approver"),
    );
    const unmapped = members.length === 0 ? ", whom no approver's key file names" : "";
    return { members, about: `CODEOWNERS gives ${some(paths)} to ${some(owners)}${unmapped}. ` };
  });
}

function shortPanels(
  c: Case,
  rule: ApprovalRule,
  approvals: Approval[],
): (Panel & { given: number; awaited: string[] })[] {
  const approvers = distinctSigners(approvals);
  const isAble = (name: string): boolean =>
    !c.authors.has(name) && !isSuspended(c.authority.suspended, name, "approver");
  return panelsOf(c, rule)
    .map((panel) => {
      const names = panel.members.map(({ name }) => name);
      const awaited = names.filter((name) => isAble(name) && !approvers.includes(name));
      return { ...panel, given: names.filter((name) => approvers.includes(name)).length, awaited };
    })
    .filter(({ given }) => given < rule.count);
}

/** The people whose approval would bring the requirement nearer. */
export const awaitedApprovers = (c: Case, rule: ApprovalRule): string[] =>
  shortPanels(c, rule, approvalsOf(c)).flatMap(({ awaited }) => awaited);

export function judgeApproval(c: Case, name: string, rule: ApprovalRule): Judged {
  const approvals = approvalsOf(c);
  const wanting = shortPanels(c, rule, approvals);
  if (wanting.length === 0) {
    const members = new Set(panelsOf(c, rule).flatMap((panel) => panel.members.map((member) => member.name)));
    const permits = approvals.filter(({ signer }) => members.has(signer));
    return { condition: passed(name, { by: distinctSigners(permits) }), permits };
  }
  const reason = wanting
    .slice(0, 10)
    .map(({ about, given }) => `${about}${given} of ${rule.count} people approved.`)
    .join(" ");
  const remedy = wanting.every(({ given, awaited }) => given + awaited.length >= rule.count)
    ? `Ask ${some(new Set(wanting.flatMap(({ awaited }) => awaited)))} to run: gate approve ${c.dossier.proposal.payload.request_id}`
    : `Too few people can approve this, since authors do not count. An operator adds to approvals.${name}.approvers${rule.codeowners ? ", or maps the owners in keys/ (logins, teams, emails)" : ""}.`;
  return { condition: unmet(name, "approval_missing", reason, remedy), permits: [] };
}
