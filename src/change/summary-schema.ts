import { z } from "zod";

const count = z.int().nonnegative();

export const ANOMALY_KINDS = [
  "binary",
  "generated",
  "mode_change",
  "moved_into_tests",
  "moved_out_of_tests",
  "test_skipped",
  "interim_path",
  "invisible_characters",
  "mostly_whitespace",
] as const;

export const anomalySchema = z.object({ kind: z.enum(ANOMALY_KINDS), path: z.string(), detail: z.string() });

const fileSchema = z.object({
  path: z.string(),
  status: z.enum(["added", "modified", "deleted"]),
  content: z.enum(["text", "media", "binary"]),
  added: count.describe("Lines added"),
  removed: count.describe("Lines removed"),
  old_bytes: count,
  new_bytes: count,
});

export const summarySchema = z.object({
  files: z.array(fileSchema),
  totals: z.object({ commits: count, files: count, added: count, removed: count }),
  anomalies: z.array(anomalySchema).describe("What deserves a closer look. None of it holds a change by itself."),
});

export type Anomaly = z.infer<typeof anomalySchema>;
export type Summary = z.infer<typeof summarySchema>;
