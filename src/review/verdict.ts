import { isRegular } from "../change/content.ts";
import type { FilePatch, Hunk } from "../change/patch.ts";
import type { LineRange } from "../change/types.ts";
import { blocks, type Reviewed } from "../decide/verdict-rule.ts";
import type { Fields } from "../records/schemas.ts";
import type { Answer } from "./answer.ts";
import type { Packet } from "./packet.ts";

export type VerdictFields = Pick<
  Fields<"verdict">,
  "verdict" | "findings" | "resolves" | "packet" | "standards" | "tests_observed"
>;

/** As the gate counts them: the lines added or altered and, where lines were only removed, those on both sides. */
function changedIn({ lines, newStart }: Hunk): LineRange[] {
  let last = Math.max(newStart - 1, 0);
  return lines.flatMap(({ kind, newLine }, index): LineRange[] => {
    last = newLine ?? last;
    if (kind === "added") return [[last, last]];
    const endsRemoval = kind === "removed" && (lines[index + 1]?.kind ?? "context") === "context";
    return endsRemoval ? [[last, last + 1]] : [];
  });
}

/** The change as the verdict rule needs it, from the very diff that the reviewer is shown. */
export function reviewedIn(patches: FilePatch[]): Reviewed {
  const edited = patches.filter(
    ({ edit, content }) => content === "text" && isRegular(edit.oldMode) && isRegular(edit.newMode),
  );
  return {
    files: patches.map(({ edit }) => edit),
    changedLines: new Map(edited.map(({ edit, hunks }) => [edit.path, hunks.flatMap(changedIn)])),
  };
}

/** The verdict that follows from an answer to a packet. The reviewer has no say in it but through its findings. */
export function verdictFields(packet: Packet, { findings, resolves = [], incomplete }: Answer): VerdictFields {
  const blocking = new Set(findings.filter((finding) => blocks(finding, packet.reviewed)));
  const resolved = incomplete ? [] : packet.resolvable.filter((id) => resolves.includes(id));
  return {
    verdict: incomplete ? "incomplete" : blocking.size > 0 ? "changes_requested" : "approved",
    // What lies on the changed lines is part of the change, whatever the reviewer took it for.
    findings: findings.map((finding) => (blocking.has(finding) ? { ...finding, preexisting: undefined } : finding)),
    resolves: resolved.length > 0 ? resolved : undefined,
    packet: packet.digest,
    standards: packet.standards,
    tests_observed: packet.testsObserved,
  };
}
