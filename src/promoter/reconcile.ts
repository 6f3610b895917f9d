import type { Oid } from "../change/types.ts";
import { isAncestor } from "../git/ancestry.ts";
import type { Mirror } from "../git/mirror.ts";
import { readGateKeys } from "../home/gate-keys.ts";
import { type Draft, type Entry, ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import { lastMove, unresolvedIntents } from "../ledger/situation.ts";
import type { Policy } from "../policy/schema.ts";
import type { Move } from "../records/statements.ts";
import { verifyStatement } from "../records/verify.ts";
import { keysAt } from "../views/gate-keys.ts";
import { type Promoter, statement } from "./context.ts";
import type { Intended } from "./intend.ts";

export function receiptFor(promoter: Promoter, { id, payload }: Intended): Promise<Draft> {
  const { repository, target_ref, from, to } = payload;
  const changes = payload.changes.map(({ request_id, candidate_commit, commit, conditions }) => {
    const excused = [...new Set([...conditions.flatMap((c) => ("excused" in c ? c.name : [])), ...payload.excused])];
    const overridden = conditions.some((condition) => "overridden" in condition) || undefined;
    return { request_id, candidate_commit, commit, excused: excused.length ? excused : undefined, overridden };
  });
  return statement(promoter, "receipt", { repository, target_ref, intent: id, from, to, changes });
}

export function abandonmentOf({ id, payload }: Intended, reason: string, certain: boolean): Draft {
  const { repository, from, changes } = payload;
  return {
    kind: "abandonment",
    repository,
    intent: id,
    from,
    request_ids: changes.map(({ request_id }) => request_id),
    reason,
    certain,
  };
}

/** The intent that explains the most of a move from `known` to `tip`: one still unresolved, or one whose push may have arrived late. */
async function landedIntent(
  promoter: Promoter,
  reader: Reader,
  mirror: Mirror,
  known: Entry<"receipt" | "move">,
  tip: Oid,
): Promise<Intended | undefined> {
  const entries = await reader.topics([topic.intentsFrom(known.payload.repository, known.payload.to)]);
  const refused = new Set(ofKind(entries, "abandonment").flatMap(({ intent, certain }) => (certain ? intent : [])));
  const keys = readGateKeys(promoter.home.dir).promoter;
  let best: Intended | undefined;
  for (const intent of ofKind(entries, "intent")) {
    const { id, seq, jws, payload } = intent;
    if (seq < known.seq || refused.has(id)) continue;
    const isSigned = await verifyStatement("intent", jws, promoter.id, keysAt(keys, seq)).catch(() => undefined);
    if (!isSigned || !(await isAncestor(mirror, payload.to, tip))) continue;
    if (!best || (await isAncestor(mirror, best.payload.to, payload.to))) best = intent;
  }
  return best;
}

interface Look {
  repository: string;
  policy: Policy;
  tip: Oid;
  /** An operator has just lifted the freeze that an earlier move caused, which adopts whatever the tip now is. */
  adopting: boolean;
}

/**
 * The entries that bring the journal level with the remote: receipts for what landed before a crash or a lost reply,
 * an end to intents that did not land, and a record of any move that no intent explains.
 */
export async function reconcile(
  promoter: Promoter,
  reader: Reader,
  { repository, policy, tip, adopting }: Look,
): Promise<Draft[]> {
  const [known, unresolved] = await Promise.all([lastMove(reader, repository), unresolvedIntents(reader, repository)]);
  const mirror = await promoter.mirrors.of(repository);
  const isFollowed = known?.payload.target_ref === policy.target;
  const landed =
    known && isFollowed && known.payload.to !== tip
      ? await landedIntent(promoter, reader, mirror, known, tip)
      : undefined;
  const drafts = unresolved
    .filter(({ id }) => id !== landed?.id)
    .map((intent) => abandonmentOf(intent, "The target does not hold it.", false));
  if (landed) drafts.push(await receiptFor(promoter, landed));

  const from = known && isFollowed ? (landed ?? known).payload.to : null;
  if (from === tip) return drafts;
  const move: Move["move"] = from === null ? "adopted" : (await isAncestor(mirror, from, tip)) ? "bypass" : "rewind";
  const freezes = !adopting && (move === "rewind" || (move === "bypass" && policy.on_bypass === "freeze"));
  promoter.log[move === "adopted" ? "info" : "warn"](
    { repository, move, from, to: tip, freezes },
    "target found at a new commit",
  );
  return [
    ...drafts,
    await statement(promoter, "move", { repository, target_ref: policy.target, move, from, to: tip, freezes }),
  ];
}
