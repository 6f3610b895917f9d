import { readFile } from "node:fs/promises";
import * as z from "zod";
import { diffOf } from "../../reads/diff.ts";
import { trendsOf } from "../../reads/trends.ts";
import { diff } from "../../views/diff.ts";
import { trends } from "../../views/trends.ts";
import { openRoute, type Route, route, segment } from "../route.ts";
import { REQUEST_PATH, requestKey } from "./proposals.ts";

const BUILT = new URL("../../../dist/web/", import.meta.url);

const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "no-referrer",
};

/** The dashboard's files hold no data, so they need no token. */
const file = (name: string, replyType: string, path = `/ui/${name}`): Route =>
  openRoute({ method: "get", path, summary: `The dashboard's ${name}`, replyType }, async ({ request, response }) => {
    // Every address in the page is relative to /ui/, so that it also works under a proxy's prefix.
    if (`${request.path}/` === path) return response.redirect("ui/");
    response
      .set(HEADERS)
      .type(replyType)
      .send(await readFile(new URL(name, BUILT)));
  });

export const webRoutes: Route[] = [
  route(
    {
      method: "get",
      path: `${REQUEST_PATH}/diff`,
      summary: "A page of a revision's diff. The current revision, by default",
      input: requestKey.extend({
        revision: z.coerce.number().int().min(1).optional(),
        offset: z.coerce.number().int().min(0).default(0),
      }),
      reply: diff,
    },
    ({ viewer, input }) => diffOf(viewer, input, input.offset, input.revision),
  ),
  route(
    {
      method: "get",
      path: "/v1/repositories/{repository}/trends",
      summary: "Time to land and reviewers' cost, for the requests that closed last",
      input: z.object({ repository: segment }),
      reply: trends,
    },
    ({ viewer, input }) => trendsOf(viewer, input.repository),
  ),
  file("index.html", "text/html", "/ui/"),
  file("main.js", "text/javascript"),
  file("style.css", "text/css"),
  file("icon.svg", "image/svg+xml"),
];
