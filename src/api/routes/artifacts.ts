import { pipeline } from "node:stream/promises";
import * as z from "zod";
import { GateError } from "../../errors.ts";
import { topic } from "../../journal/filing.ts";
import { LIMITS } from "../../limits.ts";
import { mayRead } from "../../policy/keyring.ts";
import { type Viewer, viewRepository } from "../../reads/viewer.ts";
import { digest } from "../../records/fields.ts";
import { type Route, route, segment } from "../route.ts";
import { withSpooled } from "../spool.ts";

const BYTES = "application/octet-stream";

function assertMayUpload({ identity, config }: Viewer): void {
  const cites = identity.roles.includes("runner") || identity.roles.includes("reviewer");
  if (cites && [...config.policies.values()].some((policy) => mayRead(policy, identity))) return;
  if (cites && config.invalid.size > 0) return;
  throw new GateError(
    "not_permitted",
    `${identity.name} signs no record that cites an artifact.`,
    "Upload with the key of a runner or a reviewer that a policy names.",
  );
}

export const artifactRoutes: Route[] = [
  route(
    {
      method: "put",
      path: "/v1/artifacts/{sha256}",
      summary: "Store an artifact, for a record to cite",
      input: z.object({ sha256: digest }),
      body: { type: BYTES, limit: LIMITS.artifactBytes },
      reply: z.object({ sha256: digest }),
      statuses: { 201: "It is new, and durable.", 200: "It was stored before." },
    },
    async ({ viewer, input, request, response }) => {
      assertMayUpload(viewer);
      const { slot, artifacts } = viewer.ledger;
      const { created } = await withSpooled(request, { dir: slot.dir, limit: LIMITS.artifactBytes }, (content) => {
        if (content.digest === input.sha256) return artifacts.store(content);
        const remedy = "Put it under that digest, or send the right bytes.";
        throw new GateError("digest_mismatch", `The body's SHA-256 is ${content.digest}.`, remedy);
      });
      response.status(created ? 201 : 200);
      return input;
    },
  ),
  route(
    {
      method: "get",
      path: "/v1/repositories/{repository}/artifacts/{sha256}",
      summary: "An artifact that a record in the repository cites",
      input: z.object({ repository: segment, sha256: digest }),
      replyType: BYTES,
    },
    async ({ viewer, input, response }) => {
      const { journal, artifacts } = viewer.ledger;
      await viewRepository(viewer, input.repository);
      const [citing] = await journal.latest(topic.artifact(input.repository, input.sha256), 1);
      const size = citing && (await artifacts.sizeOf(input.sha256));
      if (size === undefined) {
        throw new GateError(
          "not_found",
          `${input.repository} has no artifact ${input.sha256}.`,
          "Check the digest. Old artifacts expire.",
        );
      }
      await pipeline(artifacts.read(input.sha256), response.type(BYTES).set("content-length", String(size)));
    },
  ),
];
