import { faultOf, ranTheCheck } from "../decide/evidence.ts";
import { authorsOf } from "../decide/standing.ts";
import { ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import { isListed } from "../policy/keyring.ts";
import { checkRuleOf } from "../policy/naming.ts";
import { type Admit, assertStored, permit } from "./arrival.ts";
import { selfReview } from "./judgements.ts";

/** Evidence is taken for any commit, proposed or not. */
export const admitEvidence: Admit<"evidence"> = async (arrival) => {
  const { ledger, reading, identity, record } = arrival;
  const { payload } = record;
  const { repository, commit, check } = payload;
  const authority = await permit(
    arrival,
    { repository, role: "runner", deed: `report the check ${check}` },
    ({ policy }) => isListed(checkRuleOf(policy, check)?.runners ?? [], identity),
  );
  // Only a person holds both roles. The evaluator sets an author's evidence aside in any case.
  const proposals = identity.roles.includes("builder")
    ? ofKind(await reading.topics([topic.commit(repository, commit)]), "proposal")
    : [];
  for (const proposal of proposals) {
    const file = await ledger.board.find(proposal.payload);
    if (file && !file.history.closing && authorsOf(authority, file.dossier).has(identity.name)) {
      throw selfReview(identity.name, file.id);
    }
  }
  await assertStored(arrival, payload.artifacts);
  const rule = checkRuleOf(authority.policy, check);
  return { notes: rule && ranTheCheck(payload, rule) && faultOf(payload, rule) ? { failure: true } : {} };
};
