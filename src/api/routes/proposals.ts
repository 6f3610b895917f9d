import * as z from "zod";
import { evidenceOn } from "../../queue/runs.ts";
import { changePackOf } from "../../reads/change-pack.ts";
import { detailOf, shown } from "../../reads/detail.ts";
import { inboxOf, listProposals } from "../../reads/lists.ts";
import { isAtRest, statusOf, withLogTails } from "../../reads/status.ts";
import { type Viewer, viewRepository, viewRequest } from "../../reads/viewer.ts";
import { commit, ref } from "../../records/fields.ts";
import { detail, evidenceList } from "../../views/detail.ts";
import { state, status, statusList } from "../../views/status.ts";
import { type Route, route, segment, wait } from "../route.ts";

export const REQUEST_PATH = "/v1/repositories/{repository}/proposals/{request_id}";
export const requestKey = z.object({ repository: segment, request_id: segment });

const page = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(200),
  cursor: z
    .string()
    .regex(/^\d{1,9}\.\d{1,9}$/, "must be the next of an earlier page")
    .optional(),
});

export const proposalRoutes: Route[] = [
  route(
    {
      method: "get",
      path: REQUEST_PATH,
      summary: "A request's status. With wait, once it is promoted, blocked or withdrawn, or only a person is missing",
      input: requestKey.extend({ wait }),
      reply: status,
    },
    async ({ viewer, input, poll }) => {
      const look = async (asking: Viewer) => {
        const { scene, file } = await viewRequest(asking, input);
        return { file, status: statusOf(asking, scene, file) };
      };
      let latest = await look(viewer);
      if (input.wait && !isAtRest(latest.status)) {
        await poll(input.wait, async (asking) => {
          latest = await look(asking);
          return isAtRest(latest.status) || undefined;
        });
      }
      return withLogTails(viewer, latest.file, latest.status);
    },
  ),
  route(
    {
      method: "get",
      path: `${REQUEST_PATH}/detail`,
      summary: "A request's revisions and records",
      input: requestKey,
      reply: detail,
    },
    ({ viewer, input }) => detailOf(viewer, input),
  ),
  route(
    {
      method: "get",
      path: `${REQUEST_PATH}/pack`,
      summary: "The commits, trees and blobs of a revision's change",
      input: requestKey.extend({ revision: z.coerce.number().int().min(1).optional() }),
      replyType: "application/octet-stream",
    },
    async ({ viewer, input, response }) => void response.send(await changePackOf(viewer, input, input.revision)),
  ),
  route(
    {
      method: "get",
      path: "/v1/proposals",
      summary: "Open requests, oldest first, or closed ones, newest first. request_id and source_ref find any state",
      input: page.extend({
        repository: segment.optional(),
        request_id: segment.optional(),
        source_ref: ref.optional(),
        state: z.enum([...state.options, "open", "closed"]).optional(),
      }),
      reply: statusList,
    },
    ({ viewer, input }) => listProposals(viewer, input),
  ),
  route(
    {
      method: "get",
      path: "/v1/inbox",
      summary: "The requests that wait for the caller's approval",
      input: page,
      reply: statusList,
    },
    ({ viewer, input }) => inboxOf(viewer, input),
  ),
  route(
    {
      method: "get",
      path: "/v1/repositories/{repository}/commits/{commit}/evidence",
      summary: "The evidence for a commit",
      input: z.object({ repository: segment, commit }),
      reply: evidenceList,
    },
    async ({ viewer, input }) => {
      await viewRepository(viewer, input.repository);
      return {
        evidence: (await evidenceOn(viewer.ledger.journal.reading(), input.repository, [input.commit])).map(shown),
      };
    },
  ),
];
