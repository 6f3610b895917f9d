import * as z from "zod";
import { commit } from "../records/fields.ts";

export const PACKS_PER_CALL = 1000;

/** One entry of the journal, told in a line. */
const happening = z.object({
  seq: z.int(),
  at: z.iso.datetime(),
  kind: z.string(),
  identity: z.string().nullable().describe("Null for what the gate did by itself."),
  repository: z.string().nullable(),
  request_id: z.string().nullable(),
  summary: z.string(),
  id: z.string().optional().describe("Of a record, or of the promoter's statement."),
  record: z.unknown().optional().describe("What the identity signed."),
});

export const log = z.object({
  entries: z.array(happening).describe("The latest that match, oldest first."),
  next: z.int().nullable().describe("Give it as `before` for older ones."),
});

const story = z.object({
  repository: z.string(),
  request_id: z.string(),
  title: z.string(),
  builder: z.string(),
  state: z.enum(["open", "promoted", "withdrawn"]),
  paths: z.array(z.string()).describe("What the last revision changes."),
  events: z.array(happening).describe("In order, up to the first release to each environment that held the change."),
});

export const stories = z.object({
  requests: z.array(story).describe("Newest first."),
  moves: z.array(happening).describe("Where the target was found at the commit that was asked about."),
  more: z.boolean(),
});

const exposed = z.object({
  at: z.iso.datetime(),
  repository: z.string(),
  request_id: z.string(),
  title: z.string(),
  commit,
  records: z
    .array(z.object({ id: z.string(), kind: z.string() }))
    .describe("The identity's, among those it landed on."),
  without: z.string().nullable().describe("What would have held it without the identity. Null if nothing would have."),
});

export const exposure = z.object({
  identity: z.string(),
  total: z.int(),
  changes: z.array(exposed).describe("The latest, oldest first."),
});

/** DSSE. */
export const envelope = z.object({
  payloadType: z.string(),
  payload: z.base64(),
  signatures: z.array(z.object({ keyid: z.string(), sig: z.base64() })),
});

export type Happening = z.infer<typeof happening>;
export type AuditLog = z.infer<typeof log>;
export type Story = z.infer<typeof story>;
export type Stories = z.infer<typeof stories>;
export type Exposed = z.infer<typeof exposed>;
export type Exposure = z.infer<typeof exposure>;
export type Envelope = z.infer<typeof envelope>;
