import * as z from "zod";

const line = z.object({
  kind: z.enum(["context", "added", "removed"]),
  text: z.string().describe("Raw: it may hold control and bidirectional characters."),
  old: z.int().optional(),
  new: z.int().optional(),
  cut: z.literal(true).optional().describe("The line is longer than its text."),
  no_newline: z.literal(true).optional(),
});

const file = z.object({
  path: z.string(),
  old_mode: z.string(),
  new_mode: z.string(),
  content: z.enum(["text", "media", "binary"]),
  added: z.int(),
  removed: z.int(),
  interim: z.boolean().describe("Made by a commit on the way, and not in the candidate. That commit lands too."),
  hunks: z.array(z.array(line)),
  cut: z.boolean().describe("It is too large to give whole."),
});

/** Some of the files of a revision. Unlike a change pack, it must be taken on the gate's word. */
export const diff = z.object({
  total: z.int().describe("The number of files on all pages."),
  files: z.array(file),
  next: z.int().nullable().describe("Pass as offset for the next page."),
});

export type Diff = z.infer<typeof diff>;
export type DiffFile = z.infer<typeof file>;
export type DiffLine = z.infer<typeof line>;
