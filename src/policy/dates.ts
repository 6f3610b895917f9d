import * as z from "zod";

const MONTHS = "january february march april may june july august september october november december".split(" ");

const DAYS = [
  String.raw`(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)`,
  String.raw`(?<day>\d\d?)[ -](?<month>[a-z]{3,9})[ -](?<year>\d{4})`,
  String.raw`(?<month>[a-z]{3,9}) (?<day>\d\d?),? (?<year>\d{4})`,
];
const TIME = String.raw`(?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d)(?:\.\d+)?)?`;
const ZONE = String.raw`z|utc|gmt|(?<sign>[+-])(?<hours>[01]?\d)(?::?(?<minutes>[0-5]\d))?`;
const SPELLINGS = DAYS.map((day) => new RegExp(`^${day}(?:[t ]${TIME} ?(?:${ZONE})?)?$`));

function secondsOf(text: string): number | undefined {
  const parts = SPELLINGS.map((spelling) => spelling.exec(text.trim().toLowerCase())?.groups).find(Boolean);
  if (!parts) return undefined;
  const number = (part: string) => Number(parts[part] ?? 0);
  const month = number("month") || MONTHS.findIndex((name) => name.startsWith(String(parts.month))) + 1;
  const day = new Date(Date.UTC(number("year"), month - 1, number("day")));
  // Date rolls 30 February over into March.
  if (day.getUTCMonth() !== month - 1 || number("year") < 1970) return undefined;
  const offset = (parts.sign === "-" ? -1 : 1) * (number("hours") * 60 + number("minutes"));
  return day.getTime() / 1000 + number("hour") * 3600 + (number("minute") - offset) * 60 + number("second");
}

function explain(text: string): string {
  const fix = "Write the year first, as in 2027-07-01 or 2027-07-01T09:00:00Z.";
  if (/^\d\d?[-/.]\d\d?[-/.]\d{2,4}(?:[ T][\d: APM]{1,12})?$/.test(text)) {
    return `${text} is ambiguous, as countries order day and month differently. ${fix}`;
  }
  return `${/^[\w ,:+./-]{1,35}$/.test(text) ? text : "this"} is not a date that the gate can read. ${fix}`;
}

/** A date or a timestamp as people write it, in seconds since 1970. It is in UTC unless it gives an offset. */
export const instant = z.string().transform((text, context) => {
  const seconds = secondsOf(text);
  if (seconds === undefined) context.addIssue({ code: "custom", message: explain(text) });
  return seconds ?? z.NEVER;
});
