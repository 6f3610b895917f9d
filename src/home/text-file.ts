import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { LIMITS } from "../limits.ts";
import { failure, type Parsed, type Problem } from "./problem.ts";

/** The text of a configuration file. `file` is the name that a problem carries. */
export function readText(path: string, file: string): Parsed<string> {
  try {
    const stats = statSync(path);
    // Reading a pipe or a device would stall the whole process.
    if (!stats.isFile()) return failure({ file, message: "this is not a plain file", remedy: "Replace it with one." });
    if (stats.size > LIMITS.configFileBytes) {
      const message = `the file is larger than ${LIMITS.configFileBytes / 2 ** 20} MiB`;
      return failure({ file, message, remedy: "Shorten it." });
    }
    const bytes = readFileSync(path);
    if (isUtf8(bytes)) return { ok: true, value: bytes.toString() };
    return failure({ file, message: "the file is not UTF-8 text", remedy: "Save it as UTF-8." });
  } catch (error) {
    return failure(unreadable(file, error));
  }
}

export const unreadable = (file: string, error: unknown): Problem => ({
  file,
  message: `cannot be read (${(error as NodeJS.ErrnoException).code})`,
  remedy: "Check that it exists, with whatever it links to, and that the gate's account may read it.",
});
