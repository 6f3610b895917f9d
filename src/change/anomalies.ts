import { basename } from "node:path/posix";
import { isTestPath } from "../policy/sensitive.ts";
import { plural, some } from "../text.ts";
import type { FilePatch, PatchLine } from "./patch.ts";
import { GENERATED_MARK, GENERATED_PATH, TEST_SKIP } from "./signs.ts";
import type { Anomaly } from "./summary-schema.ts";
import { type Edit, MODE, type Shape } from "./types.ts";
import { nameOfChar, unseenIn } from "./visible.ts";

/** A file's patch with its changed lines picked out. */
export type ReadPatch = FilePatch & { added: PatchLine[]; removed: PatchLine[] };

const HEADER_LINES = 10;
const WHITESPACE_SHARE = 0.8;

const MODE_NAMES: Record<string, string> = {
  [MODE.file]: "a plain file",
  [MODE.executable]: "an executable",
  [MODE.symlink]: "a symlink",
  [MODE.submodule]: "a submodule",
};

/** Emoji are built with joiners and selectors, which there hide nothing. */
const EMOJI_PARTS = /(?<=\p{Extended_Pictographic}|\p{Emoji_Modifier})\ufe0f?(\u200d(?=\p{Extended_Pictographic}))?/gu;

/** Each looks at one file, and says what it noticed, if anything. */
const NOTICES: [Anomaly["kind"], (patch: ReadPatch) => string | undefined][] = [
  ["binary", binary],
  ["generated", generated],
  ["mode_change", modeChange],
  ["test_skipped", skippedTests],
  ["invisible_characters", invisibleInName],
  ["invisible_characters", invisibleInLines],
  ["mostly_whitespace", mostlyWhitespace],
];

export function anomaliesOf(shape: Shape, patches: ReadPatch[]): Anomaly[] {
  const inFiles = patches.flatMap((patch) =>
    NOTICES.flatMap(([kind, notice]) => {
      const detail = notice(patch);
      return detail ? [{ kind, path: patch.edit.path, detail }] : [];
    }),
  );
  return [...inFiles, ...testMoves(shape.files), ...interimPaths(shape)];
}

const placesOf = (lines: PatchLine[]): string =>
  `${lines.length === 1 ? "line" : "lines"} ${some(lines.map(({ newLine }) => String(newLine)))}`;

const named = (chars: string[]): string => some(new Set(chars.map(nameOfChar)));

function binary({ content, oldSize, newSize }: ReadPatch): string | undefined {
  if (content === "text") return undefined;
  return `${content === "media" ? "an image or font" : "a binary file"} with no diff to read (${oldSize} to ${newSize} bytes)`;
}

function generated({ edit, hunks }: ReadPatch): string | undefined {
  if (GENERATED_PATH.test(edit.path)) return "its name is that of a generated file";
  const marked = hunks[0]?.lines.find(
    ({ newLine, text }) => newLine && newLine <= HEADER_LINES && GENERATED_MARK.test(text),
  );
  return marked && `line ${marked.newLine} says that it is generated`;
}

function modeChange({ edit: { oldMode, newMode } }: ReadPatch): string | undefined {
  if (newMode === MODE.absent || newMode === oldMode) return undefined;
  if (oldMode !== MODE.absent) return `${MODE_NAMES[oldMode]} becomes ${MODE_NAMES[newMode]}`;
  return newMode === MODE.file ? undefined : `added as ${MODE_NAMES[newMode]}`;
}

/** Every file is searched, since Rust and others keep tests beside the code. */
function skippedTests({ added }: ReadPatch): string | undefined {
  const skips = added.filter(({ text }) => TEST_SKIP.test(text));
  return skips.length > 0 ? `skips or singles out tests at ${placesOf(skips)}` : undefined;
}

function invisibleInName({ edit }: ReadPatch): string | undefined {
  const hidden = unseenIn(edit.path.replace(EMOJI_PARTS, ""));
  return hidden.length > 0 ? `${named(hidden)} in its name` : undefined;
}

function invisibleInLines({ added }: ReadPatch): string | undefined {
  const lines = added.filter((line) => hiddenIn(line).length > 0);
  return lines.length > 0 ? `${named(lines.flatMap(hiddenIn))} at ${placesOf(lines)}` : undefined;
}

/** Tabs, CRLF and a leading byte-order mark are how editors save files. */
function hiddenIn({ text, newLine }: PatchLine): string[] {
  const body = newLine === 1 ? text.replace(/^\ufeff/, "") : text;
  return unseenIn(body.replace(/\t|\r$/g, "").replace(EMOJI_PARTS, ""));
}

/** A real edit is easy to miss among lines that were only indented anew. */
function mostlyWhitespace({ edit, added, removed }: ReadPatch): string | undefined {
  if (edit.oldMode === MODE.absent || edit.newMode === MODE.absent) return undefined;
  const surplus = new Map<string, number>();
  for (const { kind, text } of [...added, ...removed]) {
    const bare = text.replace(/\s+/g, "");
    if (bare) surplus.set(bare, (surplus.get(bare) ?? 0) + (kind === "added" ? 1 : -1));
  }
  const total = added.length + removed.length;
  const real = [...surplus.values()].reduce((sum, count) => sum + Math.abs(count), 0);
  // A line that comes back unaltered has been moved, which is no matter of whitespace.
  const before = new Set(removed.map(({ text }) => text));
  const moved = added.filter(({ text }) => text.trim() && before.has(text)).length;
  const respaced = total - real - 2 * moved;
  if (total === 0 || respaced < WHITESPACE_SHARE * total) return undefined;
  return `${respaced} of ${plural(total, "changed line")} differ only in whitespace`;
}

/** A deletion and an addition count as a move when they share their content or their file name. */
function testMoves(files: Edit[]): Anomaly[] {
  const gone = new Map<string, string>();
  for (const { path, oldBlob } of files.filter(({ newMode }) => newMode === MODE.absent)) {
    const wasTest = isTestPath(path);
    gone.set(`${wasTest} ${oldBlob}`, path).set(`${wasTest}/${basename(path)}`, path);
  }
  if (gone.size === 0) return [];
  return files
    .filter(({ oldMode }) => oldMode === MODE.absent)
    .flatMap(({ path, newBlob }): Anomaly[] => {
      const isTest = isTestPath(path);
      const from = gone.get(`${!isTest} ${newBlob}`) ?? gone.get(`${!isTest}/${basename(path)}`);
      const kind = isTest ? "moved_into_tests" : "moved_out_of_tests";
      return from ? [{ kind, path, detail: `moved from ${from}` }] : [];
    });
}

function interimPaths({ files, interim }: Shape): Anomaly[] {
  const shown = new Set(files.map(({ path }) => path));
  return [...new Set(interim.map(({ path }) => path))]
    .filter((path) => !shown.has(path))
    .map((path) => ({ kind: "interim_path", path, detail: "not in the diff, but a commit that lands changes it" }));
}
