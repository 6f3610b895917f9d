/** Git's wire format: each packet starts with its own length in four hex digits. Lengths below 4 are markers. */

export const FLUSH = "0000";
export const DELIMITER = "0001";

export const packet = (line: string): string =>
  `${(Buffer.byteLength(line) + 5).toString(16).padStart(4, "0")}${line}\n`;

/** NaN when `header` is not a length. */
export function packetLength(header: Buffer): number {
  const digits = header.toString("latin1");
  return /^[0-9a-f]{4}$/i.test(digits) ? Number.parseInt(digits, 16) : Number.NaN;
}
