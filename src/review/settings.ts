import * as z from "zod";
import { line } from "../records/fields.ts";

/** What each preset is given, unless its settings name other variables or hosts. */
export const PRESETS = {
  claude: { family: "anthropic", env: ["ANTHROPIC_API_KEY"], hosts: ["api.anthropic.com"] },
  codex: { family: "openai", env: ["CODEX_API_KEY"], hosts: ["api.openai.com"] },
};

export type Preset = keyof typeof PRESETS;

const variable = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, without its value")
  .refine((name) => !name.startsWith("GATE_"), "is the gate's own, which no reviewer may see");

const host = z
  .string()
  .regex(/^(\*\.)?[\w.-]+(:\d{1,5})?$/, "must be a host, such as api.example.com, *.example.com or 127.0.0.1:8080");

const word = z.string().regex(/^[^\0]*$/, "must not hold a NUL");
const dollars = z.number().positive();

const budget = z
  .strictObject({
    review_seconds: z.number().positive().max(86_400).default(900).describe("The time for one review, in all."),
    review_usd: dollars.optional().describe("The cost of one review."),
    day_usd: dollars.optional().describe("The cost of all the reviews of one day, by UTC."),
  })
  .refine(({ review_usd = Infinity, day_usd = Infinity }) => review_usd <= day_usd, {
    path: ["day_usd"],
    error: "needs a review_usd that is no greater, to set aside before each review",
  });

export const reviewerSettings = z
  .strictObject({
    preset: z.enum(["claude", "codex"]).optional().describe("Claude Code or Codex CLI, found on PATH."),
    command: z.array(word).min(1).optional().describe("Any other program, with its arguments. No shell reads them."),
    args: z.array(word).default([]).describe("More arguments, such as a preset's choice of provider."),
    model: line.optional().describe("The model to ask for."),
    env: z.array(variable).optional().describe("The worker's variables to pass on. Their values are kept secret."),
    set: z.record(variable, word).default({}).describe("Variables that are no secret, with their values."),
    hosts: z.array(host).optional().describe("The hosts that the command may reach."),
    read: z.array(z.string().min(1)).default([]).describe("More files and folders that the command may read."),
    budget: budget.prefault({}),
    retry_seconds: z.number().positive().max(300).default(5).describe("The first pause after a failure. It doubles."),
  })
  .refine(({ preset, command }) => !preset !== !command, "needs either preset or command")
  .transform((settings) => {
    const usual = settings.preset && PRESETS[settings.preset];
    return { ...settings, env: settings.env ?? usual?.env ?? [], hosts: settings.hosts ?? usual?.hosts ?? [] };
  });

export type ReviewerSettings = z.output<typeof reviewerSettings>;
