import { STATUS_CODES } from "node:http";
import type { Response } from "express";
import { GateError, isRefusalCode, REFUSALS } from "../errors.ts";
import type { ProblemBody } from "../views/gate.ts";

/** Anything that is not a refusal stays in the log, since its words may say too much. */
export function refusalOf(error: unknown): GateError & { code: keyof typeof REFUSALS } {
  if (error instanceof GateError && isRefusalCode(error.code)) return error as ReturnType<typeof refusalOf>;
  if (error instanceof URIError)
    return refusalOf(new GateError("bad_request", "The path is not validly encoded.", "Percent-encode it as UTF-8."));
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
