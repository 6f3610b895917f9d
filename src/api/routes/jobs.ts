import * as z from "zod";
import { GateError } from "../../errors.ts";
import { queueOf } from "../../reads/queue.ts";
import { type Heartbeat, heartbeat, job, queue } from "../../views/jobs.ts";
import { type Route, route, segment, wait } from "../route.ts";

const runnable = z.stringbool().default(false).describe("Only checks whose policy gives a command.");
const jobId = z.uuid().optional().describe("A new id for the job. If the reply is lost, hand the job back by it.");

export const jobRoutes: Route[] = [
  route(
    {
      method: "post",
      path: "/v1/jobs/claim",
      summary: "Lease one job that the caller may do",
      input: z.object({ wait, runnable, id: jobId }),
      reply: job,
      statuses: { 200: "The job is the caller's until it expires.", 204: "There is none." },
    },
    async ({ api: { dispatcher }, viewer, input, poll, response }) => {
      const claimed = await poll(input.wait, ({ config, identity }) =>
        dispatcher.claim(config, { identity, runnable: input.runnable, jobId: input.id }),
      );
      if (claimed && !response.destroyed) return claimed;
      if (claimed) await dispatcher.giveBack(viewer.identity, claimed.id);
      return void response.status(204).end();
    },
  ),
  route(
    {
      method: "get",
      path: "/v1/jobs/{id}",
      summary: "A job that the caller holds, such as one that the gate claimed for its workflow",
      input: z.object({ id: segment }),
      reply: job,
    },
    async ({ api, viewer, input }) => {
      const lease = await api.dispatcher.leaseOf(viewer.identity, input.id);
      if (lease) return lease.job;
      const message = `${viewer.identity.name} holds no job ${input.id}. It may be done, or have run out of time.`;
      throw new GateError("not_found", message, "If its work is still wanted, the gate offers it as a new job.");
    },
  ),
  route(
    {
      method: "post",
      path: "/v1/jobs/{id}/heartbeat",
      summary: "Keep a job's lease. With wait, the reply comes early if the job is cancelled",
      input: z.object({ id: segment, wait }),
      reply: heartbeat,
    },
    async ({ api: { dispatcher, ledger }, input, poll }) => {
      let latest: Heartbeat | undefined;
      await poll(Math.min(input.wait ?? 0, ledger.home.settings.lease_seconds / 3), async ({ config, identity }) => {
        latest = await dispatcher.heartbeat(config, identity, input.id);
        return latest.cancelled || undefined;
      });
      return latest;
    },
  ),
  route(
    {
      method: "delete",
      path: "/v1/jobs/{id}",
      summary: "Hand a job back undone",
      input: z.object({ id: segment }),
      statuses: { 204: "The caller does not hold it any more." },
    },
    async ({ api, viewer, input, response }) => {
      await api.dispatcher.giveBack(viewer.identity, input.id);
      response.status(204).end();
    },
  ),
  route(
    {
      method: "get",
      path: "/v1/repositories/{repository}/queue",
      summary: "The line, what is running, and why each change waits",
      input: z.object({ repository: segment }),
      reply: queue,
    },
    ({ api, viewer, input }) => queueOf(viewer, api.dispatcher.workloads, input.repository),
  ),
];
