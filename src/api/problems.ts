import { STATUS_CODES } from "node:http";
import type { Response } from "express";
import { GateError, isRefusalCode, REFUSALS } from "../errors.ts";
import type { Log } from "../log.ts";
import { name } from "../records/fields.ts";
import type { ProblemBody } from "../views/gate.ts";

/** Anything that is not a refusal stays in the log, since its words may say too much. */
export function refusalOf(error: unknown): GateError & { code: keyof typeof REFUSALS } {
  if (error instanceof GateError && isRefusalCode(error.code)) return error as ReturnType<typeof refusalOf>;
  if (error instanceof URIError) {
    return refusalOf(new GateError("bad_request", "The path is not validly encoded.", "Percent-encode it as UTF-8."));
  }
  const remedy = "Send it again: a repeat is safe. If it keeps failing, an operator reads the API's log.";
  return refusalOf(new GateError("internal_error", "The gate failed while handling this call.", remedy));
}

export function sendProblem(response: Response, { code, message, remedy }: ReturnType<typeof refusalOf>): void {
  const status = REFUSALS[code];
  const body: ProblemBody = {
    type: "about:blank",
    title: STATUS_CODES[status] ?? "",
    status,
    code,
    detail: message,
    remedy,
  };
  if (status === 401) response.set("www-authenticate", "Bearer");
  response.status(status).type("application/problem+json").send(JSON.stringify(body));
}

/** What had been learnt of a call by the time it failed. */
interface Known {
  route?: string;
  params?: Record<string, unknown>;
  identity?: string;
}

/** A caller may put a token anywhere, so of what it sent only well-formed names are logged, and no refusal's words. */
export function logFailure(
  log: Log,
  method: string,
  { route, params, identity }: Known,
  { code }: ReturnType<typeof refusalOf>,
  cause: unknown,
): void {
  const [repository, request_id] = [params?.repository, params?.request_id].map((text) => name.safeParse(text).data);
  const call = { method, route, status: REFUSALS[code], code, identity, repository, request_id };
  if (code !== "internal_error" && code !== "storage_unavailable") log.warn(call, "call refused");
  else log.error({ ...call, error: cause instanceof Error ? cause.stack : String(cause) }, "call failed");
}
