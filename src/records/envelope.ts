import { sha256 } from "../digest.ts";
import type { Kind, Payload } from "./schemas.ts";

/** Where each kind of record is posted, below /v1. */
export const COLLECTIONS: Record<Kind, string> = {
  proposal: "proposals",
  verdict: "verdicts",
  evidence: "evidence",
  approval: "approvals",
  waiver: "waivers",
  override: "overrides",
  task: "tasks",
  control: "controls",
  release: "releases",
};

/** What can be signed: a record, an access token, or one of the gate's own statements. */
export type Purpose = Kind | "access" | "intent" | "receipt" | "move" | "head";

export const typOf = (purpose: Purpose): string => `gate-${purpose}+jwt`;

/** The signature is left out, so that re-encoding it cannot make one record into two. */
export const idOf = (jws: string): string => sha256(jws.slice(0, jws.lastIndexOf(".")));

export const nowInSeconds = (): number => Math.floor(Date.now() / 1000);

/** The header and payload of a compact JWS, with nothing checked. */
export function peek(jws: string): { header: unknown; payload: unknown } {
  const [header, payload] = jws.split(".", 2).map((part) => JSON.parse(Buffer.from(part, "base64url").toString()));
  return { header, payload };
}

/** A record as the gate received it. */
export interface Received<K extends Kind = Kind> {
  kind: K;
  id: string;
  jws: string;
  kid: string;
  /** The identity that held the key on arrival. */
  signer: string;
  /** Its place in the journal. */
  seq: number;
  /** When it arrived, by the gate's clock, as an ISO time. */
  at: string;
  payload: Payload<K>;
}
