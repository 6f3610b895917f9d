import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import * as z from "zod";
import { pagesOf } from "../../audit/past.ts";
import { GateError } from "../../errors.ts";
import { loadGateSigner } from "../../home/gate-keys.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Viewer } from "../../reads/viewer.ts";
import { PACKS_PER_CALL } from "../../views/audit.ts";
import { type Route, route } from "../route.ts";

const place = z.coerce.number().int().min(0);

/** The journal spans repositories, and holds verdicts to which a reviewer may still be blind. */
function wholeLedger({ ledger, identity }: Viewer): Ledger {
  if (identity.roles.includes("operator")) return ledger;
  throw new GateError(
    "not_permitted",
    `${identity.name} is not an operator, and only operators read the whole journal.`,
    "Use an operator's key, or ask about one request: gate audit show REQUEST",
  );
}

export const auditRoutes: Route[] = [
  route(
    {
      method: "get",
      path: "/v1/audit/head",
      summary: "The journal's last entry, signed with the API's key (operators)",
      reply: z.object({ jws: z.string() }),
    },
    async ({ viewer }) => {
      const { id, home, journal } = wholeLedger(viewer);
      const [signer] = await Promise.all([loadGateSigner(home.dir, "api"), journal.catchUp()]);
      return { jws: await signer.sign("head", id, journal.head) };
    },
  ),
  route(
    {
      method: "get",
      path: "/v1/audit/journal",
      summary: "The journal's lines, exactly as stored (operators)",
      input: z.object({ after: place.default(0), through: place.optional() }),
      replyType: "application/jsonl",
    },
    async ({ viewer, input, response }) => {
      const { journal } = wholeLedger(viewer);
      async function* text(): AsyncGenerator<string> {
        for await (const lines of pagesOf(journal, input.after, input.through)) yield `${lines.join("\n")}\n`;
      }
      await pipeline(text, response.type("application/jsonl"));
    },
  ),
  route(
    {
      method: "post",
      path: "/v1/audit/packs",
      summary: `Change packs: up to ${PACKS_PER_CALL} digests in, one a line; a line of base64 out for each that is held (operators)`,
      body: { type: "text/plain", limit: 2 ** 20 },
      replyType: "text/plain",
    },
    async ({ viewer, body, response }) => {
      const { packs } = wholeLedger(viewer);
      const digests = (await body()).toString().match(/\S+/g) ?? [];
      if (digests.length > PACKS_PER_CALL)
        throw new GateError("too_large", `That is over ${PACKS_PER_CALL} packs.`, "Ask in several calls.");
      async function* text(): AsyncGenerator<string> {
        for (const digest of digests) {
          const pack = await buffer(packs.read(digest));
          if (pack.length > 0) yield `${pack.toString("base64")}\n`;
          await nextTurn();
        }
      }
      await pipeline(text, response.type("text/plain"));
    },
  ),
];
