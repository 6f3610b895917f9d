import { nowInSeconds } from "../records/envelope.ts";
import type { Fields, Payload } from "../records/schemas.ts";
import type { Detail } from "../views/detail.ts";
import type { GateClient } from "./client.ts";

/**
 * Approves or rejects. Of one person's decisions the later `iat` wins, so this one is dated after their others, even
 * within the same second or on a machine whose clock is behind.
 */
export async function postDecision(
  client: GateClient,
  { approvals, rejections }: Detail,
  decision: Fields<"approval">,
): Promise<{ id: string; record: Payload<"approval"> }> {
  const { name } = await client.me();
  const own = [...approvals, ...rejections].filter(({ signer }) => signer === name);
  const dated = { ...decision, iat: Math.max(nowInSeconds(), ...own.map(({ payload }) => payload.iat + 1)) };
  return client.post("approval", dated);
}
