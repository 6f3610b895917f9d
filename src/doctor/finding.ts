import { GateError, messageOf } from "../errors.ts";

/** `ok` and `failed` are what was seen. Whatever could not be seen is `unknown`, and its fix says how to find out. */
export type Verdict = { status: "ok"; detail: string } | { status: "failed" | "unknown"; detail: string; fix: string };

export type Finding = { check: string; repository?: string } & Verdict;

export const ok = (detail: string): Verdict => ({ status: "ok", detail });
export const failed = (detail: string, fix: string): Verdict => ({ status: "failed", detail, fix });
export const unknown = (detail: string, fix: string): Verdict => ({ status: "unknown", detail, fix });

/** Runs one check. An error is its failure where `onError` says so, and otherwise leaves the answer unknown. */
export async function examine(
  check: string,
  look: () => Promise<Verdict> | Verdict,
  onError: typeof unknown = unknown,
): Promise<Finding> {
  try {
    return { check, ...(await look()) };
  } catch (error) {
    const fix = error instanceof GateError ? error.remedy : "Remove that obstacle, and run gate doctor again.";
    return { check, ...onError(messageOf(error), fix) };
  }
}
