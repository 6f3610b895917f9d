import { type ErrorCode, GateError } from "../errors.ts";
import type { ProblemBody } from "../views/gate.ts";
import { type Query, queryString } from "./address.ts";

const STORED = "gate-token";
const SILENCE_MS = 60_000;

export const SIGN_IN = "To sign in, run: gate ui";

/** Moves a token from the address into this tab's own storage, so that no link copied from the page carries it. */
export function takeToken(): void {
  const [, token] = /^#token=([\w.-]*)/.exec(location.hash) ?? [];
  if (token === undefined) return;
  sessionStorage.setItem(STORED, token);
  history.replaceState(null, "", location.pathname);
}

/** The page only ever reads. A refusal is thrown as the GateError that the gate raised. */
export async function get<T>(path: string[], query: Query = {}): Promise<T> {
  const token = sessionStorage.getItem(STORED);
  if (!token) throw new GateError("token_invalid", "This tab has no access token.", SIGN_IN);
  const unreachable = (cause: unknown): never => {
    throw new GateError("unreachable", "The gate does not answer.", "This page keeps trying.", { cause });
  };
  const reply = await fetch(`../v1/${path.map(encodeURIComponent).join("/")}?${queryString(query)}`, {
    headers: { authorization: `Bearer ${token}` },
    signal: AbortSignal.timeout(SILENCE_MS),
  }).catch(unreachable);
  const body = await reply.json().catch(unreachable);
  if (reply.ok) return body;
  const { code, detail, remedy }: Partial<ProblemBody> = body;
  if (!code || !detail || !remedy) return unreachable(body);
  throw new GateError(code as ErrorCode, detail, code === "token_invalid" ? SIGN_IN : remedy);
}
