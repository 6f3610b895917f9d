import * as z from "zod";
import { readGateKeys } from "../../home/gate-keys.ts";
import { describeViewer } from "../../reads/me.ts";
import { gate, me } from "../../views/gate.ts";
import { openRoute, type Route, route } from "../route.ts";

export const gateRoutes: Route[] = [
  openRoute(
    { method: "get", path: "/healthz", summary: "200 once serving", reply: z.object({ ok: z.literal(true) }) },
    async () => ({ ok: true as const }),
  ),
  openRoute(
    { method: "get", path: "/v1/gate", summary: "The gate's id and public keys", reply: gate },
    async ({ api: { ledger } }) => ({
      id: ledger.id,
      keys: readGateKeys(ledger.home.dir),
    }),
  ),
  route(
    { method: "get", path: "/v1/me", summary: "The caller, and the repositories that it may read", reply: me },
    ({ viewer }) => describeViewer(viewer),
  ),
];
