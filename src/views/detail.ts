import * as z from "zod";
import { commit } from "../records/fields.ts";
import { finding, type Kind, PAYLOADS } from "../records/schemas.ts";
import { status } from "./status.ts";

const received = <K extends Kind>(kind: K) =>
  z.object({ id: z.string(), signer: z.string(), at: z.iso.datetime(), payload: PAYLOADS[kind] });

export const receivedEvidence = received("evidence");

/** Everything about one request. Each list is in order of arrival, and covers every revision. */
export const detail = z.object({
  status,
  revisions: z.array(received("proposal").extend({ revision: z.int() })),
  task: received("task").nullable(),
  verdicts: z.array(received("verdict")),
  evidence: z.array(receivedEvidence),
  approvals: z.array(received("approval")),
  waivers: z.array(received("waiver")),
  overrides: z.array(received("override")),
  controls: z.array(received("control")),
  objections: z
    .array(z.object({ id: z.string(), signer: z.string(), request_id: z.string(), findings: z.array(finding) }))
    .describe("What stands against the current revision, from this request or any other."),
  rejections: z.array(received("approval")).describe("Those that stand against the current revision."),
  denials: z.array(z.object({ at: z.iso.datetime(), identity: z.string(), code: z.string(), reason: z.string() })),
  promotion: z.object({ at: z.iso.datetime(), receipt: z.string(), from: commit, to: commit }).nullable(),
});

export const evidenceList = z.object({ evidence: z.array(receivedEvidence) });

export type Detail = z.infer<typeof detail>;
export type EvidenceList = z.infer<typeof evidenceList>;
