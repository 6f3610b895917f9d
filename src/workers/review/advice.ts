import { join } from "node:path";
import type { Oid } from "../../change/types.ts";
import { GateError } from "../../errors.ts";
import type { Clone } from "../../git/clone.ts";
import { commitWork } from "../../git/clone-work.ts";
import type { Execution } from "../../records/schemas.ts";
import { type VerdictFields, verdictFields } from "../../review/verdict.ts";
import { withScratch } from "../../sandbox/scratch.ts";
import { short } from "../../text.ts";
import type { Criteria } from "../../views/criteria.ts";
import { conduct } from "./conduct.ts";
import { type Confinement, Desk } from "./desk.ts";
import { prepare } from "./prepare.ts";

export interface Consultation extends Confinement {
  clone: Clone;
  base: Oid;
  criteria: Criteria;
  reviews: string[];
  signal: AbortSignal;
}

export type Advice = VerdictFields & { review: string; execution: Execution };

async function intentOf({ clone, base }: Consultation): Promise<{ title: string; description: string } | undefined> {
  const head = await clone.head();
  if (head === base) return undefined;
  const { subject, body } = await clone.firstMessage(base, head);
  return { title: subject, description: body };
}

/** Reviews all that a clone holds beyond `base`, committed or not, as a worker would. Nothing is signed or kept. */
export function advise(consultation: Consultation): Promise<Advice[]> {
  const { clone, base, criteria, reviews, program, signal } = consultation;
  return withScratch(async (dir) => {
    const { source, commit } = await commitWork(clone, join(dir, "work.git"));
    const commits = { base_commit: base, candidate_commit: commit };
    const facts = { criteria, proposal: await intentOf(consultation), evidence: [], earlier: [] };
    const desk = await Desk.open(join(dir, "desk"), consultation);
    const advice: Advice[] = [];
    try {
      for (const review of reviews) {
        const packet = await prepare(desk, { source, commits, facts: { ...facts, review } }, signal);
        if (packet.reviewed.files.length === 0) {
          const remedy = "Make a change first, or name an earlier commit with --base";
          throw new GateError("empty_change", `Nothing here differs from ${short(base)}.`, remedy);
        }
        const { answer, execution } = await conduct(program, desk, packet, signal);
        advice.push({ review, ...verdictFields(packet, answer), execution });
      }
      return advice;
    } finally {
      await desk.close();
    }
  });
}
