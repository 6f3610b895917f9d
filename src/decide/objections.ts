import type { Received } from "../records/envelope.ts";
import type { Finding } from "../records/schemas.ts";
import { sameSubject } from "../records/subject.ts";
import { short } from "../text.ts";
import type { Unmet } from "../views/status.ts";
import { type Case, waiversOf } from "./case.ts";
import { unmet } from "./conditions.ts";
import type { Objection, Result, Verdict } from "./facts.ts";
import { approvingVerdicts } from "./reviews.ts";
import { objectionOf } from "./verdict-rule.ts";

const CLAIMS_SHOWN = 3;

/** An objection whose content this change proposes. It stands unless something lifts it. */
export interface Raised {
  verdict: Verdict;
  findings: Finding[];
  liftedBy: Received[];
}

/** What the verdict objected to on arrival. One for this very subject is judged again, in case that note was lost. */
function objectionIn({ dossier }: Case, verdict: Verdict): Objection | undefined {
  if (verdict.objection || !sameSubject(verdict.payload, dossier.proposal.payload)) return verdict.objection;
  const reviewed = { files: dossier.change.files, changedLines: dossier.changedLines };
  return objectionOf(verdict.payload.findings, reviewed, dossier.fingerprint);
}

/** Its own reviewer may lift an objection by approving a different change. Asking again about the same one is not review. */
function resolversOf(c: Case, verdict: Verdict, objection: Objection): Verdict[] {
  if (objection.fingerprint === c.dossier.fingerprint) return [];
  return approvingVerdicts(c).filter(
    ({ signer, payload }) => signer === verdict.signer && payload.resolves?.includes(verdict.id),
  );
}

/** An objection follows the content, whatever the commit or the request. */
export function objectionsTo(c: Case): Raised[] {
  let results: Map<string, string> | undefined;
  const isProposed = ([path, blob]: Result): boolean => {
    results ??= new Map(c.dossier.change.files.map((file) => [file.path, file.newBlob]));
    return results.get(path) === blob;
  };
  return c.dossier.verdicts.flatMap((verdict) => {
    const objection = objectionIn(c, verdict);
    if (!objection) return [];
    const isWhollyProposed = objection.whole?.every(isProposed) ?? true;
    const findings = objection.blocking
      .filter(({ result }) => (result ? isProposed(result) : isWhollyProposed))
      .flatMap(({ finding }) => verdict.payload.findings[finding] ?? []);
    if (findings.length === 0) return [];
    return { verdict, findings, liftedBy: [...waiversOf(c, verdict.id), ...resolversOf(c, verdict, objection)] };
  });
}

export const stands = ({ liftedBy }: { liftedBy: unknown[] }): boolean => liftedBy.length === 0;

export function changesRequested({ dossier }: Case, name: string, standing: Raised[]): Unmet {
  const { request_id } = dossier.proposal.payload;
  const claims = standing.flatMap(({ verdict, findings }) =>
    findings.map(
      ({ path, lines, claim }) =>
        `${verdict.signer} objects at ${path}${lines ? `:${lines}` : ""}: ${claim.slice(0, 300)}`,
    ),
  );
  const more = claims.length > CLAIMS_SHOWN ? [`And ${claims.length - CLAIMS_SHOWN} more.`] : [];
  const reason = [...claims.slice(0, CLAIMS_SHOWN), ...more].join(" ");
  const records = standing.map(({ verdict }) => verdict.id);
  const remedy = `Fix what was found (gate show ${request_id}) and propose again. If it is wrong, a person may run: gate waive ${request_id} ${short(records[0] ?? "")} --reason TEXT`;
  return { ...unmet(name, "changes_requested", reason, remedy), records };
}
