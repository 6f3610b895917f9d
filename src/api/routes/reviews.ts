import * as z from "zod";
import { criteriaOf } from "../../home/criteria.ts";
import { viewRepository } from "../../reads/viewer.ts";
import { criteria } from "../../views/criteria.ts";
import { type Route, route, segment } from "../route.ts";

export const reviewRoutes: Route[] = [
  route(
    {
      method: "get",
      path: "/v1/repositories/{repository}/criteria",
      summary: "The charters and standards that its changes are reviewed against",
      input: z.object({ repository: segment }),
      reply: criteria,
    },
    async ({ viewer, input: { repository } }) => {
      const { authority } = await viewRepository(viewer, repository);
      return criteriaOf(viewer.ledger.home.dir, repository, Object.keys(authority.policy.reviews));
    },
  ),
];
