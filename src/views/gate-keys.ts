import * as z from "zod";
import { digest } from "../records/fields.ts";

const gateKey = z.object({
  kty: z.literal("OKP"),
  crv: z.literal("Ed25519"),
  x: z.string(),
  revoked_after: z
    .object({ seq: z.int().min(1), hash: digest })
    .optional()
    .describe("It counts only up to this entry, and only in a journal that holds this entry."),
});

/** The gate's own public keys, past ones included. The last of each list is in use. */
export const gateKeys = z.object({ api: z.array(gateKey).min(1), promoter: z.array(gateKey).min(1) });

export type GateKey = z.infer<typeof gateKey>;
export type GateKeys = z.infer<typeof gateKeys>;

/** The keys that may have signed at this place in the journal. A time would not do, since a thief can backdate. */
export const keysAt = (keys: GateKey[], seq: number): GateKey[] =>
  keys.filter(({ revoked_after }) => !revoked_after || seq <= revoked_after.seq);
