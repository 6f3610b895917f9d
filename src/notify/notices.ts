import { spelledOut } from "../change/visible.ts";
import type { Evaluation } from "../decide/evaluate.ts";
import { revisionsOf } from "../decide/revisions.ts";
import { sha256 } from "../digest.ts";
import type { Entry, EntryKind } from "../journal/entries.ts";
import { subjectOf } from "../records/subject.ts";
import { short } from "../text.ts";

/** What a person is told. */
export interface Notice {
  /** The same for the same occasion, whichever process meets it and however often. */
  id: string;
  type: "person_needed" | "bypass" | "rewind" | "freeze" | "override" | "rollback";
  timestamp: string;
  /** One sentence for a chat room. */
  text: string;
  data: object;
}

const QUOTED_CHARACTERS = 200;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

/**
 * Text that a chat receiver will show and not act on. Slack's mentions and links need angle brackets. Other receivers
 * take @name, #channel and Markdown, and all make links of bare addresses, so each of those is broken by a space of
 * no width.
 */
export const inert = (text: string): string =>
  spelledOut(text)
    .replace(/[@#~:.\]。．｡](?=\S)/g, "$&\u200b")
    .replace(/[&<>]/g, (char) => ENTITIES[char] as string);

function quote(text: string): string {
  const characters = [...text];
  return `"${characters.slice(0, QUOTED_CHARACTERS).join("")}${characters.length > QUOTED_CHARACTERS ? "…" : ""}"`;
}

const idOf = (type: Notice["type"], occasion: string): string => `msg_${sha256(`${type} ${occasion}`).slice(0, 32)}`;

function notice(type: Notice["type"], occasion: string, timestamp: string, text: string, data: object): Notice {
  return { id: idOf(type, occasion), type, timestamp, text: inert(text), data };
}

const revisionIdOf = ({ dossier }: Evaluation): string =>
  (revisionsOf(dossier.proposals).at(-1)?.first ?? dossier.proposal).id;

export const personNeededId = (evaluation: Evaluation): string => idOf("person_needed", revisionIdOf(evaluation));

export function personNeeded(evaluation: Evaluation, now: Date): Notice {
  const { proposal, proposals } = evaluation.dossier;
  const { builder, payload } = proposal;
  const { repository, request_id, title } = payload;
  const revision = revisionsOf(proposals).length;
  const approvals = evaluation.conditions.flatMap((c) => ("code" in c && c.code === "approval_missing" ? c.name : []));
  const text = `${repository}: ${request_id} from ${builder} needs only a person (${approvals.join(", ")}): ${quote(title)}. Run: gate inbox`;
  const data = { ...subjectOf(payload), revision, title, builder, approvals };
  return notice("person_needed", revisionIdOf(evaluation), now.toISOString(), text, data);
}

/** The only kinds of entry of which `alarmOf` makes anything. */
export const ALARMING: EntryKind[] = ["move", "control", "override", "trouble"];

export function alarmOf(entry: Entry): Notice | undefined {
  if (entry.kind === "move" && entry.payload.move !== "adopted") {
    const { move, repository, target_ref, from, to, freezes } = entry.payload;
    const what = move === "rewind" ? "was rewound" : "was moved past the gate";
    const text = `${repository}: ${target_ref} ${what}, to ${short(to)}.${freezes ? " Nothing lands until an operator runs: gate unfreeze" : ""}`;
    return notice(move, entry.id, entry.at, text, { repository, target_ref, from, to, freezes });
  }
  if (entry.kind === "control" && entry.payload.action === "freeze") {
    const { repository = null, reason } = entry.payload;
    const text = `${entry.signer} froze ${repository ?? "every repository"}: ${quote(reason)}`;
    return notice("freeze", entry.id, entry.at, text, { repository, by: entry.signer, reason });
  }
  if (entry.kind === "override") {
    const { repository, request_id, reason } = entry.payload;
    const text = `${repository}: ${entry.signer} signed an emergency override for ${request_id}: ${quote(reason)}`;
    return notice("override", entry.id, entry.at, text, { ...subjectOf(entry.payload), by: entry.signer, reason });
  }
  if (entry.kind === "trouble" && entry.trouble?.code === "frozen") {
    // The promoter reports one rollback for each repository. The remedy names the lost head, and so the occasion.
    const { reason, remedy } = entry.trouble;
    return notice("rollback", remedy, entry.at, `${reason} ${remedy}`, { reason, remedy });
  }
  return undefined;
}
