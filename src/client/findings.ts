import type { FindingsReport } from "../views/findings.ts";
import { type GateClient, type RequestKey, requestPath } from "./client.ts";

/** What reviewers have found in a revision. The current one, by default. */
export const fetchFindings = (client: GateClient, request: RequestKey, revision?: number): Promise<FindingsReport> =>
  client.json({ path: `${requestPath(request)}/findings`, query: { revision } });
