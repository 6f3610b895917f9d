import * as z from "zod";
import { problem } from "../views/gate.ts";
import type { Route } from "./route.ts";

function jsonSchema(schema: z.core.$ZodType, io: "input" | "output" = "output"): object {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io });
  return rest;
}

function operationOf({
  path,
  summary,
  token,
  input,
  body,
  reply,
  replyType,
  statuses = { 200: "Done." },
}: Route): object {
  const parameters = Object.entries(input?.shape ?? {}).map(([name, schema]) => ({
    name,
    in: path.includes(`{${name}}`) ? "path" : "query",
    required: !z.safeParse(schema, undefined).success,
    schema: jsonSchema(schema, "input"),
  }));
  const content = reply ? { "application/json": { schema: jsonSchema(reply) } } : replyType && { [replyType]: {} };
  const successes = Object.entries(statuses).map(([status, description]) => [
    status,
    { description, content: status === "204" ? undefined : content },
  ]);
  const signed = body?.schema && {
    type: "string",
    contentMediaType: "application/jwt",
    contentSchema: { type: "array", prefixItems: [{ type: "object" }, jsonSchema(body.schema)] },
  };
  return {
    summary,
    security: token ? [{ token: [] }] : [],
    parameters,
    requestBody: body && { required: true, content: { [body.type]: { schema: signed } } },
    responses: { ...Object.fromEntries(successes), default: { $ref: "#/components/responses/refusal" } },
  };
}

/** The API's description, from the schemas that check its input and type its answers. */
export function openApiOf(routes: Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) paths[route.path] = { ...paths[route.path], [route.method]: operationOf(route) };
  return {
    openapi: "3.1.0",
    info: {
      title: "promotion-gate",
      version: "1",
      description: "A record is a compact JWS. Its contentSchema gives the header, then the payload.",
    },
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer", bearerFormat: "gate-access+jwt" } },
      responses: {
        refusal: {
          description: "A refusal, with its code and remedy.",
          content: { "application/problem+json": { schema: jsonSchema(problem) } },
        },
      },
    },
  };
}
