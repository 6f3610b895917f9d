import { GateError } from "../errors.ts";
import type { PushResult } from "../git/push.ts";
import type { Trouble } from "../journal/entries.ts";

/** What keeps the promoter from landing, in the words that a status shows. */

const DISK_FAULT = /\b(ENOSPC|EDQUOT|EROFS|No space left on device|Disk quota exceeded|Read-only file system)\b/;

export function troubleWithPush(target: string, push: PushResult): Trouble | undefined {
  if (push.outcome === "refused") {
    const remedy = `An operator lets the promoter's credential push to ${target}. The gate keeps trying.`;
    return { code: "push_refused", reason: `The remote refused the push: ${push.reason}`, remedy };
  }
  if (push.outcome !== "unknown") return undefined;
  const remedy = "The gate asks the remote whether it landed, and pushes again if not.";
  return { code: "remote_unavailable", reason: `The push got no answer: ${push.reason}`, remedy };
}

/** The words of a fault on the promoter's own machine may say too much, so they are left to its log. */
export function troubleFrom(error: unknown): Trouble {
  const known = error instanceof GateError ? error : undefined;
  if (known?.code === "remote_unavailable" || known?.code === "config_invalid") {
    return { code: known.code, reason: known.message, remedy: known.remedy };
  }
  if (known?.code === "storage_unavailable" || DISK_FAULT.test(String(error))) {
    const remedy = "An operator reads the promoter's log, and checks its disk and the database. The gate keeps trying.";
    return { code: "storage_unavailable", reason: "The promoter's disk or database has failed.", remedy };
  }
  const remedy = "An operator reads the promoter's log. The gate keeps trying.";
  return { code: "internal_error", reason: "The promoter has met an error of its own.", remedy };
}
