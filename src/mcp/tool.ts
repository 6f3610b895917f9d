import type { CallToolResult, McpServer, ToolAnnotations } from "@modelcontextprotocol/server";
import type * as z from "zod";
import { GateError, messageOf } from "../errors.ts";

export type Tool = (server: McpServer) => void;

interface Description<Input> {
  description: string;
  input: z.ZodType<Input> & z.ZodObject;
  /** `reads` changes nothing, `adds` can be followed up, and `ends` cannot be undone. */
  effect: "reads" | "adds" | "ends";
}

const annotationsOf = (effect: Description<unknown>["effect"]): ToolAnnotations => ({
  readOnlyHint: effect === "reads",
  destructiveHint: effect === "ends",
  openWorldHint: false,
});

function resultOf(value: string | object): CallToolResult {
  if (typeof value === "string") return { content: [{ type: "text", text: value }] };
  return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: { ...value } };
}

/** A refusal is a result that the agent can act on, in the shape that `--json` prints. */
function refusalOf(error: unknown): CallToolResult {
  const { code, remedy } =
    error instanceof GateError ? error : { code: "internal_error", remedy: "Tell the person who runs you." };
  return { ...resultOf({ error: { code, detail: messageOf(error), remedy } }), isError: true };
}

export const tool =
  <Input>(
    name: string,
    { description, input, effect }: Description<Input>,
    run: (input: Input, signal: AbortSignal) => Promise<string | object>,
  ): Tool =>
  (server) =>
    void server.registerTool(
      name,
      { description, inputSchema: input as z.ZodObject, annotations: annotationsOf(effect) },
      (given, { mcpReq }) => run(given as Input, mcpReq.signal).then(resultOf, refusalOf),
    );
