import { createHmac, timingSafeEqual } from "node:crypto";

/** GitHub and Gitea both send this in X-Hub-Signature-256. It covers the body alone, so a delivery can be replayed. */
export function isSignedWith(secret: string, body: Buffer, signature = ""): boolean {
  const expected = Buffer.from(`sha256=${createHmac("sha256", secret).update(body).digest("hex")}`);
  const given = Buffer.from(signature);
  return given.length === expected.length && timingSafeEqual(given, expected);
}
