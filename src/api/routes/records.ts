import { receive } from "../../intake/receive.ts";
import { LIMITS } from "../../limits.ts";
import { COLLECTIONS } from "../../records/envelope.ts";
import { type Kind, PAYLOADS } from "../../records/schemas.ts";
import { accepted } from "../../views/gate.ts";
import { openRoute, type Route } from "../route.ts";

/** A record needs no token: its signature says who sent it. */
export const recordRoutes: Route[] = (Object.keys(PAYLOADS) as Kind[]).map((kind) =>
  openRoute(
    {
      method: "post",
      path: `/v1/${COLLECTIONS[kind]}`,
      summary: `Post a signed ${kind} record`,
      body: { type: "application/jose", limit: LIMITS.recordBytes, schema: PAYLOADS[kind] },
      reply: accepted,
      statuses: { 201: "It is new, and durable.", 200: "It was received before. Nothing changed." },
    },
    async ({ api, body, response }) => {
      const { id, created } = await receive(api.ledger, kind, (await body()).toString().trim(), api.allowance.charge);
      response.status(created ? 201 : 200);
      return { id };
    },
  ),
);
