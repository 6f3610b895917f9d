import { pipeline } from "node:stream/promises";
import * as z from "zod";
import { GateError } from "../../errors.ts";
import { advertise, uploadPack, wantsOf } from "../../git/upload-pack.ts";
import { mirrorWith } from "../../ledger/materialise.ts";
import { LIMITS } from "../../limits.ts";
import { viewRepository } from "../../reads/viewer.ts";
import { type Route, route, segment } from "../route.ts";

const GIT = "/git/{repository}.git";
const [ADVERTISEMENT, RESULT] = ["application/x-git-upload-pack-advertisement", "application/x-git-upload-pack-result"];
const repository = z.object({ repository: segment });

const readOnly = (): GateError =>
  new GateError(
    "not_permitted",
    "The gate's git endpoint only serves fetches.",
    "Push to your lane on the repository's own remote.",
  );

export const gitRoutes: Route[] = [
  route(
    {
      method: "get",
      path: `${GIT}/info/refs`,
      summary: "Read-only git: begin a fetch",
      input: repository.extend({ service: z.string().optional() }),
      replyType: ADVERTISEMENT,
    },
    async ({ viewer, input, request, response }) => {
      await viewRepository(viewer, input.repository);
      if (input.service !== "git-upload-pack") throw readOnly();
      const mirror = await viewer.ledger.mirrors.of(input.repository);
      await pipeline(advertise(mirror, request.get("git-protocol")), response.setHeader("content-type", ADVERTISEMENT));
    },
  ),
  route(
    {
      method: "post",
      path: `${GIT}/git-upload-pack`,
      summary: "Read-only git: fetch any commit that a job names, by its id",
      input: repository,
      body: { type: "application/x-git-upload-pack-request", limit: LIMITS.recordBytes },
      replyType: RESULT,
    },
    async ({ viewer, input, body, request, response }) => {
      const { authority } = await viewRepository(viewer, input.repository);
      const wanted = await body();
      const mirror = await mirrorWith(viewer.ledger, input.repository, authority.policy, wantsOf(wanted));
      await pipeline(
        uploadPack(mirror, request.get("git-protocol"), wanted),
        response.setHeader("content-type", RESULT),
      );
    },
  ),
  route(
    {
      method: "post",
      path: `${GIT}/git-receive-pack`,
      summary: "A push is always refused",
      input: repository,
      statuses: {},
    },
    async () => {
      throw readOnly();
    },
  ),
];
