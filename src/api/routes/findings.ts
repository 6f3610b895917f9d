import * as z from "zod";
import { findingsOf } from "../../reads/findings.ts";
import { findingsReport } from "../../views/findings.ts";
import { type Route, route } from "../route.ts";
import { REQUEST_PATH, requestKey } from "./proposals.ts";

export const findingRoutes: Route[] = [
  route(
    {
      method: "get",
      path: `${REQUEST_PATH}/findings`,
      summary: "A revision's findings, clustered, and who has answered. The current revision, by default",
      input: requestKey.extend({ revision: z.coerce.number().int().min(1).optional() }),
      reply: findingsReport,
    },
    ({ viewer, input }) => findingsOf(viewer, input, input.revision),
  ),
];
