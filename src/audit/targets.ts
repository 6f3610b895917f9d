import type { Entry } from "../journal/entries.ts";
import type { Intent } from "../records/statements.ts";
import { some } from "../text.ts";
import { excusedIn, isOverridden } from "./decision.ts";
import { fault } from "./faults.ts";
import type { Notice } from "./report.ts";
import { Trail } from "./trail.ts";

export interface Target {
  trail: Trail;
  promotions: number;
  changes: number;
}

function remarksOn({ changes, excused, to }: Intent): Pick<Notice, "kind" | "detail">[] {
  const remarks = changes.flatMap((change): Pick<Notice, "kind" | "detail">[] => {
    const what = `${change.request_id} landed as ${change.commit}`;
    const override = change.conditions.find(({ name }) => name === "gate.override");
    const reasons = override?.causes?.join("; ") ?? "no reason given";
    const failures = excusedIn(change);
    return [
      ...(override || isOverridden(change) ? [{ kind: "override" as const, detail: `${what} (${reasons})` }] : []),
      ...(failures.length ? [{ kind: "excused" as const, detail: `${what} while failing ${some(failures)}` }] : []),
    ];
  });
  return excused.length
    ? [...remarks, { kind: "excused", detail: `${to} landed while failing ${some(excused)}` }]
    : remarks;
}

/** Follows every target through the promoter's statements, and keeps the tally for the report. */
export class Targets {
  readonly byRepository = new Map<string, Target>();
  readonly notices: Notice[] = [];
  skipped = 0;

  follow(entry: Entry<"intent" | "receipt" | "move">, counted: boolean): void {
    const { seq, at } = entry;
    const { repository, target_ref, from, to } = entry.payload;
    const target = this.byRepository.get(repository);
    if (entry.kind === "move" && entry.payload.move === "adopted") this.#adopt(entry, counted);
    else if (!target) throw fault(`The gate had not yet taken over ${repository}.`);
    else if (entry.kind === "intent") target.trail.intend(entry, counted);
    else if (entry.kind === "receipt") this.#count(entry, target);
    else {
      target.trail.move(entry, counted);
      const kind = entry.payload.move === "rewind" ? "rewind" : "bypass";
      if (counted) this.notices.push({ seq, at, kind, repository, detail: `${target_ref} went from ${from} to ${to}` });
    }
  }

  /** A new target starts a new trail. Whatever it holds by then is taken as it is, so an auditor must hear of it. */
  #adopt({ seq, at, payload: { repository, target_ref, to } }: Entry<"move">, counted: boolean): void {
    const target = this.byRepository.get(repository);
    if (target?.trail.target_ref === target_ref)
      throw fault(`It adopts ${target_ref}, which the gate already followed.`);
    this.byRepository.set(repository, { promotions: 0, changes: 0, ...target, trail: new Trail(target_ref, to) });
    if (!target || !counted) return;
    const detail = `the gate left ${target.trail.target_ref} at ${target.trail.tip}, and took over ${target_ref} at ${to}`;
    this.notices.push({ seq, at, kind: "retarget", repository, detail });
  }

  #count(receipt: Entry<"receipt">, target: Target): void {
    const { intent, counted } = target.trail.receive(receipt);
    if (!counted) {
      this.skipped++;
      return;
    }
    target.promotions++;
    target.changes += intent.changes.length;
    const { seq, at } = receipt;
    for (const remark of remarksOn(intent)) this.notices.push({ seq, at, repository: intent.repository, ...remark });
  }
}
