// biome-ignore-all lint/suspicious/noControlCharactersInRegex: file signatures are made of such bytes
import { readAs } from "./objects.ts";
import { type Edit, MODE, type ObjectSource, type Oid } from "./types.ts";

/** One end of an edit. */
export interface Side {
  mode: string;
  oid: Oid;
}

/** Git looks this far into a blob for a NUL. */
export const SNIFFED_BYTES = 8000;

const SIGNATURES: [extension: RegExp, firstBytes: RegExp][] = [
  [/\.a?png$/i, /^\x89PNG\r\n\x1a\n/],
  [/\.jpe?g$/i, /^\xff\xd8\xff/],
  [/\.gif$/i, /^GIF8[79]a/],
  [/\.webp$/i, /^RIFF.{4}WEBP/s],
  [/\.(avif|heic)$/i, /^\0\0..ftyp(avi[fs]|hei[cx]|mif1)/s],
  [/\.bmp$/i, /^BM.{4}\0{4}/s],
  [/\.tiff?$/i, /^(II\*\0|MM\0\*)/],
  [/\.(ico|cur)$/i, /^\0\0[\x01\x02]\0/],
  [/\.icns$/i, /^icns/],
  [/\.(ttf|otf|ttc)$/i, /^(\0\x01\0\0|OTTO|true|ttcf)/],
  [/\.woff2?$/i, /^wOF[F2]/],
  [/\.eot$/i, /^.{34}LP/s],
];

export const sidesOf = (edit: Edit): [old: Side, now: Side] => [
  { mode: edit.oldMode, oid: edit.oldBlob },
  { mode: edit.newMode, oid: edit.newBlob },
];

export const hasBlob = ({ mode }: Side): boolean => mode !== MODE.absent && mode !== MODE.submodule;

export const isRegular = (mode: string): boolean => mode === MODE.file || mode === MODE.executable;

/** What git compares for a side: a file's bytes, a symlink's target, or a line that names a submodule's commit. */
export async function contentOf(source: ObjectSource, side: Side): Promise<Buffer> {
  if (hasBlob(side)) return readAs(source, side.oid, "blob");
  return Buffer.from(side.mode === MODE.submodule ? `Subproject commit ${side.oid}\n` : "");
}

export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, SNIFFED_BYTES).includes(0);

/** Whether a binary edit is of an image or a font. `startOf` is asked for a side's first bytes only if the name fits. */
export async function kindOfBinary(edit: Edit, startOf: (side: Side) => Promise<Buffer>): Promise<"media" | "binary"> {
  const [old, now] = sidesOf(edit);
  const side = now.mode === MODE.absent ? old : now;
  const signature = SIGNATURES.find(([extension]) => extension.test(edit.path))?.[1];
  if (!signature || !isRegular(side.mode)) return "binary";
  return signature.test((await startOf(side)).toString("latin1", 0, 64)) ? "media" : "binary";
}

/** Each line with its line feed, if it has one. A character stands for one byte, so equal lines are equal bytes. */
export const linesOf = (bytes: Buffer): string[] => bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
