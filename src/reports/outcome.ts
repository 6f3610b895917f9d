import { sha256 } from "../digest.ts";
import type { Tests } from "../records/schemas.ts";

/** What one report says. It passes when it has no failed test and no problem. */
export interface Outcome {
  tests?: Required<Tests>;
  failedTests: string[];
  /** Each reads on from the report's name: "ran no test". */
  problems: string[];
}

/** A report that cannot be read to its end. The message reads on from the report's name. */
export class Unreadable extends Error {}

export const CUT_OFF = "is cut off: the tool that wrote it may have crashed, or the disk is full";

const LINE_LENGTH = 400;

/** Fits text from a report into one line of a record. Long texts that differ still differ afterwards. */
export function toLine(text: string): string {
  const line = text.replace(/[\p{Cc}\p{Bidi_Control}]+/gu, " ");
  if (line.length <= LINE_LENGTH) return line;
  return `${line.slice(0, LINE_LENGTH - 18).toWellFormed()}… ${sha256(text).slice(0, 16)}`;
}
