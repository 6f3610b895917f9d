import { CONDITION_CODES, type Condition, type ConditionCode, type Passed, type Unmet } from "../views/status.ts";

export const passed = (name: string, extra?: Partial<Passed>): Passed => ({ name, status: "passed", ...extra });

/** Whether it is waiting or has failed follows from the code. */
export const unmet = (name: string, code: ConditionCode, reason: string, remedy: string): Unmet => ({
  name,
  status: CONDITION_CODES[code],
  code,
  reason,
  remedy,
});

export const isUnmet = (condition: Condition): condition is Unmet => condition.status !== "passed";

/** A condition, with the records on which it passed. */
export interface Judged {
  condition: Condition;
  permits: { id: string }[];
}
