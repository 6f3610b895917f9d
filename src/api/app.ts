import type { Express, NextFunction, Request, Response } from "express";
import * as z from "zod";
import { GateError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import type { Viewer } from "../reads/viewer.ts";
import { watchFor } from "../turns.ts";
import { readBody } from "./body.ts";
import { logFailure, refusalOf, sendProblem } from "./problems.ts";
import type { Api, Call, CallByViewer, Route } from "./route.ts";

function inputOf({ input }: Route, request: Request): unknown {
  const parsed = input?.safeParse({ ...request.query, ...request.params });
  if (!parsed?.error) return parsed?.data;
  const detail = parsed.error.issues.map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}`).join("; ");
  throw new GateError(
    "bad_request",
    `A parameter is wrong (${detail}).`,
    "Correct it. /openapi.json describes every call.",
  );
}

function poller({ api, request, response }: Call<unknown>, first: Viewer): CallByViewer<unknown>["poll"] {
  return (seconds, probe) => {
    if (!seconds) return probe(first);
    const ending = new AbortController();
    const end = (): void => ending.abort();
    response.once("close", end);
    api.draining.addEventListener("abort", end, { signal: ending.signal });
    const { pulse } = api.ledger.journal;
    const patience = {
      seconds: api.draining.aborted ? 0 : Math.min(seconds, LIMITS.longPollSeconds),
      signal: ending.signal,
    };
    return api.allowance.holding(first.identity.name, () =>
      watchFor(pulse, patience, async () =>
        probe(await api.tokens.viewerOf(request.headers.authorization, { catchUp: false })),
      ),
    );
  };
}

function handlerOf(api: Api, route: Route): (request: Request, response: Response) => Promise<void> {
  return async (request, response) => {
    Object.assign(response.locals, { route: route.path, params: request.params });
    const callOf = (): Call<unknown> => ({
      api,
      request,
      response,
      input: inputOf(route, request),
      body: () => readBody(request, route.body?.limit ?? 0, api.allowance),
    });
    const withViewer = async (): Promise<CallByViewer<unknown>> => {
      const viewer = await api.tokens.viewerOf(request.headers.authorization);
      response.locals.identity = viewer.identity.name;
      api.allowance.charge(viewer.identity.name);
      const call = callOf();
      return { ...call, viewer, poll: poller(call, viewer) };
    };
    const reply = route.token ? await route.handle(await withViewer()) : await route.handle(callOf());
    if (reply !== undefined) response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
  };
}

export function mountRoutes(app: Express, api: Api, routes: Route[]): void {
  app.disable("x-powered-by").disable("etag");
  app.use((_, response, next) => {
    response.setHeader("cache-control", "no-store").setHeader("x-content-type-options", "nosniff");
    next();
  });
  for (const route of routes) app[route.method](route.path.replace(/\{(\w+)\}/g, ":$1"), handlerOf(api, route));
  app.use(({ method, path }) => {
    throw new GateError("not_found", `The gate has no ${method} ${path}`, "/openapi.json describes every call.");
  });
  app.use((error: unknown, request: Request, response: Response, _: NextFunction) => {
    const refusal = refusalOf(error);
    logFailure(api.ledger.log, request.method, response.locals, refusal, error);
    if (response.headersSent) return void response.destroy();
    sendProblem(response, refusal);
  });
}
