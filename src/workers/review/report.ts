import type { Secrets } from "../../review/secrets.ts";
import type { ReviewerSettings } from "../../review/settings.ts";
import type { Command } from "../../sandbox/types.ts";

/** Each cause for which a review is left unfinished, with the state that it is recorded under. */
export const STOPS = {
  timeout: "timeout",
  budget_spent: "aborted",
  provider_unavailable: "failed",
  malformed_output: "failed",
  command_failed: "failed",
  reviewer_unfinished: "failed",
  no_packet: "failed",
} as const;

export interface Stop {
  cause: keyof typeof STOPS;
  detail: string;
}

/** What a program's output says of one run. What it leaves out is unknown. */
export interface Report {
  /** Not yet validated. */
  answer?: unknown;
  model?: string;
  cost?: number;
  stop?: Stop;
}

/** How to start one kind of reviewer, and how to read what it prints. */
export interface Adapter {
  /** What it needs of the sandbox. */
  needs?: Pick<Command, "env" | "unixSockets">;
  argv(settings: ReviewerSettings): string[];
  read(stdout: string, exitCode: number, secrets: Secrets): Report;
}

/** In the folder where a reviewer starts. */
export const [PACKET_FILE, SCHEMA_FILE] = ["packet.md", "answer.schema.json"];
/** The artifact that holds all that it printed. */
export const OUTPUT_FILE = "output.txt";

/** Whether an HTTP status is one that passes with time. A refused key or an unknown model does not. */
export const isPassing = (status: number): boolean => status === 408 || status === 429 || status >= 500;
