import type { Request, Response } from "express";
import * as z from "zod";
import type { Dispatcher } from "../jobs/dispatcher.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { LIMITS } from "../limits.ts";
import type { Viewer } from "../reads/viewer.ts";
import type { Allowance } from "./allowance.ts";
import type { Tokens } from "./tokens.ts";

/** What the API's routes work with. */
export interface Api {
  ledger: Ledger;
  dispatcher: Dispatcher;
  tokens: Tokens;
  allowance: Allowance;
  /** Aborted when the gate begins to stop. */
  draining: AbortSignal;
}

export interface Call<Input> {
  api: Api;
  /** The path's and the query's parameters. */
  input: Input;
  request: Request;
  response: Response;
  /** The request's body, up to the route's limit. */
  body(): Promise<Buffer>;
}

export interface CallByViewer<Input> extends Call<Input> {
  viewer: Viewer;
  /** Asks `probe` until it finds something or `seconds` pass. It is given the caller as judged afresh each time. */
  poll<T>(seconds: number | undefined, probe: (viewer: Viewer) => Promise<T | undefined>): Promise<T | undefined>;
}

interface Description<Input, Reply> {
  method: "get" | "post" | "put" | "delete";
  /** As OpenAPI writes it, with {name} for a parameter. */
  path: string;
  summary: string;
  input?: z.ZodType<Input> & { shape: z.ZodRawShape };
  body?: { type: string; limit: number; schema?: z.ZodType };
  /** What a handler returns is sent as JSON. One that returns nothing has answered by itself. */
  reply?: z.ZodType<Reply>;
  /** Each status of success. The default is 200 alone. */
  statuses?: Record<number, string>;
  /** The media type of a reply that is not JSON. */
  replyType?: string;
}

/** One description serves the router and the OpenAPI document. */
export type Route = Description<unknown, unknown> &
  (
    | { token: false; handle(call: Call<unknown>): Promise<unknown> }
    | { token: true; handle(call: CallByViewer<unknown>): Promise<unknown> }
  );

export const route = <Input = unknown, Reply = void>(
  description: Description<Input, Reply>,
  handle: (call: CallByViewer<Input>) => Promise<NoInfer<Reply> | undefined>,
): Route => ({ ...description, token: true, handle });

/** A route that needs no token. */
export const openRoute = <Input = unknown, Reply = void>(
  description: Description<Input, Reply>,
  handle: (call: Call<Input>) => Promise<NoInfer<Reply> | undefined>,
): Route => ({ ...description, token: false, handle });

export const wait = z.coerce
  .number()
  .min(0)
  .optional()
  .describe(`Seconds for which to hold the reply. More than ${LIMITS.longPollSeconds} counts as that.`);

/** A name in a path. One that could not exist is simply not found. */
export const segment = z
  .string()
  .regex(/^[\x21-\x7e]{1,200}$/, "must be a name")
  .describe("A name or an id.");
