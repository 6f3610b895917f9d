import * as z from "zod";
import { findingsOf } from "../../reads/findings.ts";
import { fleetOf } from "../../reads/fleet.ts";
import { findingsReport } from "../../views/findings.ts";
import { fleet } from "../../views/fleet.ts";
import { type Route, route, segment } from "../route.ts";
import { REQUEST_PATH, requestKey } from "./proposals.ts";

const WEEK_SECONDS = 7 * 86_400;
const LONGEST_WINDOW_SECONDS = 3660 * 86_400;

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
  route(
    {
      method: "get",
      path: "/v1/fleet",
      summary: "What each reviewer has cost and contributed, for operators and approvers",
      input: z.object({
        seconds: z.coerce
          .number()
          .positive()
          .max(LONGEST_WINDOW_SECONDS)
          .default(WEEK_SECONDS)
          .describe("How far back to look."),
        repository: segment.optional(),
      }),
      reply: fleet,
    },
    ({ viewer, input }) => fleetOf(viewer, new Date(Date.now() - input.seconds * 1000).toISOString(), input.repository),
  ),
];
