import * as z from "zod";
import type { PublicJwk } from "../records/signer.ts";

const FIELD = 2n ** 255n - 19n;
const ORDER_8 = 0x05fc536d880238b13933c6d305acdfd5f098eff289f4c345b027b2c28f95e826n;

/** The y of each point of small order. Anyone can make a signature that such a key verifies. */
const WEAK = [0n, 1n, FIELD - 1n, ORDER_8, FIELD - ORDER_8];

function explainFault(x: string): string | undefined {
  const bytes = Buffer.from(x, "base64url");
  // A key's id is the hash of its spelling, so a second spelling would let one key act as two identities.
  if (bytes.length !== 32 || bytes.toString("base64url") !== x) {
    return "must be 32 bytes in canonical base64url: 43 characters, with no = or spaces. Copy the public key again.";
  }
  const y = BigInt(`0x${bytes.reverse().toString("hex")}`) % 2n ** 255n;
  if (y >= FIELD || WEAK.includes(y)) return "is a weak or malformed Ed25519 key. Make another with: gate key new";
  return undefined;
}

const PRIVATE = "is a private key, which others may now have seen. Make a new key, and enrol only kty, crv and x.";

export const publicJwk = z
  .strictObject({
    kty: z.literal("OKP"),
    crv: z.literal("Ed25519"),
    x: z.string().superRefine((x, context) => {
      const message = explainFault(x);
      if (message) context.addIssue({ code: "custom", message });
    }),
    d: z.never(PRIVATE).optional().describe("Never here: this is the private half."),
    // What other tools add when they export a key. None of it is used.
    kid: z.string().optional(),
    alg: z.enum(["Ed25519", "EdDSA"]).optional(),
    use: z.literal("sig").optional(),
    key_ops: z.array(z.string()).optional(),
    ext: z.boolean().optional(),
  })
  .transform(({ kty, crv, x }): PublicJwk => ({ kty, crv, x }));
