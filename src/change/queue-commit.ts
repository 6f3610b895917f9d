import { isUtf8 } from "node:buffer";
import { readAs } from "./objects.ts";
import type { ObjectSource, Oid, Shape } from "./types.ts";

export type Style = "merge" | "squash";

/** A change in the queue, with all that its queue commit depends on. */
export interface Member {
  /** The request id. */
  id: string;
  title: string;
  builder: string;
  /** The proposal's `iat`. */
  time: number;
  change: Shape;
  /** Its sensitive paths, which are never merged with another's edits. */
  guarded: ReadonlySet<string>;
}

/** Writes the bytes of one member's queue commit. */
export type CommitWriter = (parent: Oid, tree: Oid) => Buffer;

const GATE = "promotion-gate";

/** An author that `git fsck` accepts. */
const SOUND_AUTHOR = /\nauthor ([^\0\n<>]* <[^\0\n<>]*> (?:0|[1-9]\d{0,11}) [+-]\d{4})\n/;

/** Line breaks, terminal controls, and the marks that reorder text on a screen. */
const NOT_TEXT = /[\p{Cc}\u2028-\u202e\u2066-\u2069]+/gu;

/** A subject that git or grep could take for no subject, a comment, the end of the message, or a trailer. */
const NOT_A_SUBJECT = /^($|[#-]|\w+-[\w-]* *:)/;

const signature = (name: string, time: number): string => `${name} <${name}@gate.invalid> ${time} +0000`;

function subjectOf({ id, title }: Member, style: Style): string {
  const text = title.replace(NOT_TEXT, " ").trim();
  if (style === "merge") return `Merge ${id}: ${text}`.trimEnd();
  return NOT_A_SUBJECT.test(text) ? `"${text}"` : text;
}

async function authorOf(source: ObjectSource, commit: Oid): Promise<string | undefined> {
  const bytes = await readAs(source, commit, "commit");
  const header = bytes.subarray(0, bytes.indexOf("\n\n") + 1);
  return SOUND_AUTHOR.exec(header.toString(isUtf8(header) ? "utf8" : "latin1"))?.[1];
}

/**
 * Evidence is signed for a commit's id, so the API, the promoter and any later verifier must all arrive at these very
 * bytes. Nothing here may depend on the clock, the machine or git, and old exports need the format to stay as it is.
 */
export async function commitWriter(source: ObjectSource, member: Member, style: Style): Promise<CommitWriter> {
  const { candidate } = member.change;
  const squash = style === "squash";
  const author = (squash && (await authorOf(source, candidate))) || signature(member.builder, member.time);
  const rest = [
    ...(squash ? [] : [`parent ${candidate}`]),
    `author ${author}`,
    `committer ${signature(GATE, member.time)}`,
    "",
    subjectOf(member, style),
    "",
    `Gate-Request: ${member.id}`,
    ...(squash ? [`Gate-Candidate: ${candidate}`] : []),
  ].join("\n");
  return (parent, tree) => Buffer.from(`tree ${tree}\nparent ${parent}\n${rest}\n`);
}
