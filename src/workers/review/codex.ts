import * as z from "zod";
import type { ReviewerSettings } from "../../review/settings.ts";
import type { Sandbox } from "../../sandbox/types.ts";
import { type Adapter, isPassing, SCHEMA_FILE, type Stop } from "./report.ts";

const FLAGS = [
  ["exec", "--json", "--output-schema", SCHEMA_FILE, "--skip-git-repo-check", "--ephemeral"],
  ["--sandbox", "read-only", "-c", 'web_search="disabled"'],
  // No AGENTS.md, settings or rules: neither the candidate's nor this account's.
  ["--ignore-user-config", "--ignore-rules", "-c", "project_doc_max_bytes=0"],
].flat();

/** Its errors are prose. One that names no status is taken to pass only if it is in these words. */
const STATUS = /status:? (\d{3})/;
const AWAY = /stream disconnected|connection failed|error sending request|timed out|high demand|overloaded/i;

const message = z.object({
  type: z.literal("item.completed"),
  item: z.object({ type: z.literal("agent_message"), text: z.string() }),
});

const ending = z.discriminatedUnion("type", [
  z.object({ type: z.literal("turn.completed") }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
]);

function stopOf(detail: string): Stop {
  const status = STATUS.exec(detail)?.[1];
  return {
    cause: (status ? isPassing(Number(status)) : AWAY.test(detail)) ? "provider_unavailable" : "command_failed",
    detail,
  };
}

/** Root is left without the capability that a sandbox within ours would need. */
export function handicapOf({ preset }: ReviewerSettings, { isolated }: Sandbox): string | undefined {
  if (preset !== "codex" || !isolated || process.geteuid?.() !== 0) return undefined;
  return "As root, Codex cannot start its shell, so it sees the packet and not the snapshot. Use another account.";
}

/** Codex reports neither the model that answered nor a cost, so both stay unknown. */
export const codex: Adapter = {
  // Its shell runs in a sandbox of its own, with no network. Without these that cannot start, and it reads no file.
  needs: { unixSockets: true },

  argv: ({ model, args }) => ["codex", ...FLAGS, ...(model ? [`--model=${model}`] : []), ...args, "-"],

  read(stdout, _, secrets) {
    const events = stdout.split("\n").map((line) => secrets.parse(line));
    const end = events.flatMap((event) => ending.safeParse(event).data ?? []).at(-1);
    if (end?.type === "turn.failed") return { stop: stopOf(end.error.message) };
    const last = events.flatMap((event) => message.safeParse(event).data ?? []).at(-1);
    return { answer: end && last && secrets.parse(last.item.text) };
  },
};
