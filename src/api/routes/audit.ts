import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import * as z from "zod";
import { attestationOf } from "../../audit/attestation.ts";
import { exposureOf } from "../../audit/exposure.ts";
import { logOf } from "../../audit/log.ts";
import { pagesOf } from "../../audit/past.ts";
import { type Discretion, storiesOf } from "../../audit/story.ts";
import { GateError } from "../../errors.ts";
import { loadGateSigner } from "../../home/gate-keys.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { seenBy } from "../../reads/status.ts";
import { type Viewer, viewRepository, viewRequest } from "../../reads/viewer.ts";
import { commit, line } from "../../records/fields.ts";
import { envelope, exposure, log, PACKS_PER_CALL, stories } from "../../views/audit.ts";
import { type Route, route, segment } from "../route.ts";

const place = z.coerce.number().int().min(0);
const limitOf = (usual: number, most: number) => place.min(1).max(most).default(usual);
const period = {
  since: place.optional().describe("In seconds since 1970."),
  until: place.optional().describe("Up to, and not including, this."),
};

/** The journal spans repositories, and holds verdicts to which a reviewer may still be blind. */
function wholeLedger({ ledger, identity }: Viewer): Ledger {
  if (identity.roles.includes("operator")) return ledger;
  throw new GateError(
    "not_permitted",
    `${identity.name} is not an operator, and only operators read the whole journal.`,
    "Use an operator's key, or ask about one request: gate audit show REQUEST",
  );
}

/** A reviewer who still owes a review is shown no more of others' here than in the request's status. */
const discretionOf =
  (viewer: Viewer): Discretion =>
  async (request) => {
    const { scene, file } = await viewRequest(viewer, request);
    const { evaluation, blind } = seenBy(viewer, scene, file);
    const seen = new Set([...evaluation.dossier.verdicts, ...evaluation.dossier.waivers].map(({ id }) => id));
    return (entry) => {
      if (entry.kind === "verdict" || entry.kind === "waiver") return !blind || seen.has(entry.id);
      return !blind || entry.kind !== "denial" || entry.record_kind !== "verdict";
    };
  };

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
      if (digests.length > PACKS_PER_CALL) {
        throw new GateError("too_large", `That is over ${PACKS_PER_CALL} packs.`, "Ask in several calls.");
      }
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
  route(
    {
      method: "get",
      path: "/v1/audit/log",
      summary: "The journal's latest entries, by identity, kind, repository and time (operators)",
      input: z.object({
        identity: segment.optional(),
        kind: line.optional().describe("Kinds of entry, with commas between."),
        repository: segment.optional(),
        ...period,
        before: place.optional(),
        limit: limitOf(50, 10_000),
      }),
      reply: log,
    },
    async ({ viewer, input }) => logOf(wholeLedger(viewer).journal, input),
  ),
  route(
    {
      method: "get",
      path: "/v1/audit/exposure/{identity}",
      summary: "What landed on an identity's word, and what would not have without it (operators)",
      input: z.object({ identity: segment, ...period, limit: limitOf(1000, 10_000) }),
      reply: exposure,
    },
    async ({ viewer, input }) => exposureOf(wholeLedger(viewer).journal, input),
  ),
  route(
    {
      method: "get",
      path: "/v1/repositories/{repository}/stories",
      summary: "All that is known of a request, or of those that brought a commit or touched a path",
      input: z.object({ repository: segment, of: z.string().min(1).max(4096), limit: limitOf(10, 1000) }),
      reply: stories,
    },
    async ({ viewer, input }) => {
      await viewRepository(viewer, input.repository);
      return storiesOf(viewer.ledger.journal, input, discretionOf(viewer));
    },
  ),
  route(
    {
      method: "get",
      path: "/v1/repositories/{repository}/commits/{commit}/attestation",
      summary: "A SLSA verification summary of the promotion to a commit, in a DSSE envelope",
      input: z.object({ repository: segment, commit }),
      reply: envelope,
    },
    async ({ viewer, input }) => {
      const { remote } = (await viewRepository(viewer, input.repository)).authority.policy;
      return attestationOf(viewer.ledger, { ...input, remote });
    },
  ),
];
