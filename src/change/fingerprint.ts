import { sha256 } from "../digest.ts";
import type { Edit } from "./types.ts";

/** Equal for identical changes, whatever their commits and the order of `files`. JSON keeps lone surrogates apart. */
export function fingerprintOf(files: Edit[]): string {
  const lines = files.map((file) =>
    JSON.stringify([file.path, file.oldMode, file.newMode, file.oldBlob, file.newBlob]),
  );
  return sha256(lines.sort().join("\n"));
}
