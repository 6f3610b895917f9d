import * as z from "zod";
import { ANSWER_SCHEMA } from "../../review/definition.ts";
import { SNAPSHOT } from "../../review/packet.ts";
import { type Adapter, isPassing, type Stop } from "./report.ts";

const FLAGS = [
  // Only the stream says which model answered. The result repeats the one that was asked for.
  ["-p", "--output-format", "stream-json", "--verbose", "--json-schema", ANSWER_SCHEMA],
  ["--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk", "--add-dir", SNAPSHOT],
  // No CLAUDE.md, settings, skills, hooks or MCP servers: neither the candidate's nor this account's.
  ["--restricted", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"],
].flat();

const ENV = {
  // Otherwise "@../snapshot/CLAUDE.md" in a diff has that file attached to the prompt, outside any fence.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
};

/** The name under which the program speaks for itself, as when it reports an error. */
const NO_MODEL = "<synthetic>";

const reply = z.object({ type: z.literal("assistant"), message: z.object({ model: z.string() }) });

const result = z.object({
  type: z.literal("result"),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().optional(),
  terminal_reason: z.string().optional(),
  api_error_status: z.number().nullish(),
  total_cost_usd: z.number().min(0).optional(),
  structured_output: z.unknown().optional(),
});

function stopOf(last: z.infer<typeof result>): Stop | undefined {
  const { subtype, is_error, terminal_reason, api_error_status: status, result: detail = subtype } = last;
  if (subtype === "success" && !is_error) return undefined;
  if (subtype === "error_max_budget_usd") return { cause: "budget_spent", detail };
  if (subtype === "error_max_structured_output_retries") return { cause: "malformed_output", detail };
  const isAway = status ? isPassing(status) : terminal_reason === "api_error";
  return { cause: isAway ? "provider_unavailable" : "command_failed", detail };
}

export const claude: Adapter = {
  needs: { env: ENV },

  argv: ({ model, budget: { review_usd }, args }) => [
    "claude",
    ...FLAGS,
    ...(model ? [`--model=${model}`] : []),
    ...(review_usd ? [`--max-budget-usd=${review_usd}`] : []),
    ...args,
  ],

  read(stdout, _, secrets) {
    const events = stdout.split("\n").map((line) => secrets.parse(line));
    const models = new Set(events.flatMap((event) => reply.safeParse(event).data?.message.model ?? []));
    models.delete(NO_MODEL);
    const last = events.flatMap((event) => result.safeParse(event).data ?? []).at(-1);
    return {
      answer: last?.structured_output,
      // After a fallback there are two, and together they match no pin.
      model: [...models].join(", ") || undefined,
      cost: last?.total_cost_usd,
      stop: last && stopOf(last),
    };
  },
};
