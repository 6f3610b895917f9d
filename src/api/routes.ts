import * as z from "zod";
import { openApiOf } from "./openapi.ts";
import { openRoute, type Route } from "./route.ts";
import { artifactRoutes } from "./routes/artifacts.ts";
import { auditRoutes } from "./routes/audit.ts";
import { findingRoutes } from "./routes/findings.ts";
import { forgeRoutes } from "./routes/forge.ts";
import { gateRoutes } from "./routes/gate.ts";
import { gitRoutes } from "./routes/git.ts";
import { jobRoutes } from "./routes/jobs.ts";
import { monitoringRoutes } from "./routes/monitoring.ts";
import { proposalRoutes } from "./routes/proposals.ts";
import { recordRoutes } from "./routes/records.ts";
import { reviewRoutes } from "./routes/reviews.ts";
import { webRoutes } from "./routes/web.ts";

let description: object | undefined;

export const ROUTES: Route[] = [
  ...recordRoutes,
  ...proposalRoutes,
  ...jobRoutes,
  ...artifactRoutes,
  ...gitRoutes,
  ...gateRoutes,
  ...findingRoutes,
  ...reviewRoutes,
  ...auditRoutes,
  ...forgeRoutes,
  ...monitoringRoutes,
  ...webRoutes,
  openRoute(
    { method: "get", path: "/openapi.json", summary: "This description", reply: z.unknown() },
    async () => (description ??= openApiOf(ROUTES)),
  ),
];
