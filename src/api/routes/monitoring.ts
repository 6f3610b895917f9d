import * as z from "zod";
import { GateError } from "../../errors.ts";
import { assertScraper } from "../../monitoring/scrape-token.ts";
import { openRoute, type Route } from "../route.ts";

export const monitoringRoutes: Route[] = [
  openRoute(
    {
      method: "get",
      path: "/readyz",
      summary: "200 while the database answers and the gate is not stopping",
      reply: z.object({ ready: z.literal(true) }),
    },
    async ({ api: { ledger, draining } }) => {
      if (draining.aborted) {
        throw new GateError(
          "draining",
          "This API process is stopping.",
          "Call another replica, or wait for a restart.",
        );
      }
      await ledger.journal.catchUp();
      return { ready: true as const };
    },
  ),
  openRoute(
    {
      method: "get",
      path: "/metrics",
      summary: "Prometheus metrics. The bearer token is the one in secrets/api/metrics-token",
      replyType: "text/plain",
    },
    async ({ api: { ledger }, request, response }) => {
      await assertScraper(ledger.home.dir, request.headers.authorization);
      const { type, text } = await (await import("../../monitoring/metrics.ts")).scrape(ledger);
      response.setHeader("content-type", type).end(text);
    },
  ),
];
