import { type Entry, ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Reader } from "../journal/reader.ts";
import type { IntendedChange, Intent } from "../records/statements.ts";

export interface RequestKey {
  repository: string;
  request_id: string;
}

/** The life of one request. */
export interface History {
  proposals: Entry<"proposal">[];
  /** The latest of them. */
  proposal: Entry<"proposal">;
  /** The intent that landed it, or the one that is still unresolved. */
  intent?: Entry<"intent">;
  /** Its receipt, or its withdrawal. */
  closing?: Entry<"receipt" | "control">;
  /** How many of its pushes the remote has turned down. */
  refusals: number;
}

export async function historyOf(reader: Reader, key: RequestKey): Promise<History | undefined> {
  const entries = await reader.topics([topic.request(key)]);
  const proposals = ofKind(entries, "proposal");
  const proposal = proposals.at(-1);
  if (!proposal) return undefined;
  // A push that was given up for lost can still arrive after a withdrawal. The receipt is then the truth.
  const [receipt] = ofKind(entries, "receipt");
  const abandonments = ofKind(entries, "abandonment");
  const abandoned = new Set(abandonments.map(({ intent }) => intent));
  const intent = ofKind(entries, "intent").findLast(({ id }) =>
    receipt ? id === receipt.payload.intent : !abandoned.has(id),
  );
  const refusals = abandonments.filter(({ certain }) => certain).length;
  return { proposals, proposal, intent, closing: receipt ?? ofKind(entries, "control")[0], refusals };
}

const indexes = new WeakMap<Intent, Map<string, IntendedChange>>();

/** One change of an intent, which may hold thousands. */
export function intendedChange(intent: Intent, request: string): IntendedChange | undefined {
  const index = indexes.get(intent) ?? new Map(intent.changes.map((change) => [change.request_id, change]));
  indexes.set(intent, index);
  return index.get(request);
}
