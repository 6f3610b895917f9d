import type { FindingsReport } from "../views/findings.ts";
import type { Fleet } from "../views/fleet.ts";
import { type GateClient, type RequestKey, requestPath } from "./client.ts";

/** What reviewers have found in a revision. The current one, by default. */
export const fetchFindings = (client: GateClient, request: RequestKey, revision?: number): Promise<FindingsReport> =>
  client.json({ path: `${requestPath(request)}/findings`, query: { revision } });

/** Each reviewer's figures over the last `seconds`. A week, by default. */
export const fetchFleet = (client: GateClient, query: { seconds?: number; repository?: string } = {}): Promise<Fleet> =>
  client.json({ path: "/v1/fleet", query });
