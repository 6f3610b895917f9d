import { isUtf8 } from "node:buffer";

const ESCAPE = 0xdc00;

/** A file name as text. In a name that is not UTF-8, each byte above ASCII becomes a lone surrogate. */
export function nameFromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : ESCAPE + byte)).join("");
}

/** The exact bytes of a name, or of a path of names, that `nameFromBytes` read. */
export function bytesOfPath(path: string): Buffer {
  if (path.isWellFormed()) return Buffer.from(path);
  return Buffer.concat(
    Array.from(path, (char) => (char.isWellFormed() ? Buffer.from(char) : Buffer.of(char.charCodeAt(0) - ESCAPE))),
  );
}
