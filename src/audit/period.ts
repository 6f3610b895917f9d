import type { Entry } from "../journal/entries.ts";

/** Seconds since 1970: from `since`, and up to but not including `until`. */
export interface Period {
  since?: number;
  until?: number;
}

export const isDuring = ({ since = -Infinity, until = Infinity }: Period, seconds: number): boolean =>
  !(seconds < since || seconds >= until);

/** By the journal's clock or by its signer's, so that neither alone can move it out of sight. */
export const isWithin = (period: Period, entry: Entry): boolean =>
  isDuring(period, Date.parse(entry.at) / 1000) || ("payload" in entry && isDuring(period, entry.payload.iat));
