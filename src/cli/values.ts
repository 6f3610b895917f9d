import type { ZodType } from "zod";
import { InvalidArgumentError } from "./commander.ts";

/** Parsers for the values of options. */

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** For an option that may be repeated, or given once with commas. */
export const listed = (value: string, earlier: string[] = []): string[] => [...earlier, ...value.split(",")];

export const integerFrom =
  (least: number) =>
  (value: string): number => {
    if (/^-?\d{1,15}$/.test(value) && Number(value) >= least) return Number(value);
    throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
  };

export const oneOf =
  <T extends string>(choices: readonly T[]) =>
  (value: string): T => {
    const chosen = choices.find((choice) => choice === value);
    if (chosen) return chosen;
    throw new InvalidArgumentError(`Allowed choices are ${choices.join(", ")}.`);
  };

const UNIT_SECONDS: Record<string, number> = { "": 1, s: 1, m: 60, h: 3600, d: 86_400 };

/** A length of time, in seconds. */
export function duration(value: string): number {
  const [, count, unit = ""] = /^(\d{1,6})([smhd]?)$/.exec(value) ?? [];
  const seconds = Number(count) * (UNIT_SECONDS[unit] ?? 0);
  if (seconds > 0) return seconds;
  throw new InvalidArgumentError("It must be a length of time, such as 90s, 30m, 8h or 7d.");
}

/** A commit's or a record's id, whole or cut short. */
export function hexPrefix(value: string): string {
  if (/^[0-9a-f]{7,64}$/i.test(value)) return value.toLowerCase();
  throw new InvalidArgumentError("It must be an id, or at least its first 7 hex digits.");
}

/** A value that a field of a record or of a file must be able to hold. */
export const fitting =
  <T>(schema: ZodType<T>) =>
  (value: string): T => {
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
    throw new InvalidArgumentError(`${parsed.error.issues[0]?.message.replace(/^must/, "It must")}.`);
  };
