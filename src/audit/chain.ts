import { sha256 } from "../digest.ts";
import { decode, type Entry } from "../journal/entries.ts";
import type { Head } from "../records/statements.ts";
import { fault } from "./faults.ts";

const NEWLINE = 0x0a;
const RETURN = 0x0d;

/** Each whole line, less its line feed. Hashes are of exact bytes, so nothing else ends a line and nothing is decoded. */
export async function* linesIn(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const piece = chunk.subarray(start, end);
      yield pieces.length > 0 ? Buffer.concat([...pieces, piece]) : piece;
      pieces = [];
      start = end + 1;
    }
    if (start < chunk.length) pieces.push(chunk.subarray(start));
  }
}

export interface Link {
  entry: Entry;
  line: Buffer;
  /** The chain's head once this entry is on it. */
  head: Head;
}

function entryAt(seq: number, line: Buffer): Entry {
  if (line.at(-1) === RETURN) {
    throw fault(
      `Line ${seq} of the journal ends in CRLF, which the gate never writes.`,
      "Copy the export again without converting line endings. In git, mark it -text in .gitattributes",
    );
  }
  try {
    return decode(line.toString());
  } catch {
    throw fault(`Line ${seq} of the journal is not an entry: it, or the record in it, is not JSON.`);
  }
}

/** The entry on this line, which must be the one that follows `head`. */
export function linkAfter(head: Head, line: Buffer): Link {
  const seq = head.seq + 1;
  const entry = entryAt(seq, line);
  if (entry.seq !== seq)
    throw fault(`Line ${seq} of the journal holds entry ${entry.seq}: one is missing or out of order.`);
  if (entry.prev !== head.hash) throw fault(`Entry ${seq} does not follow entry ${head.seq}: one of them was altered.`);
  return { entry, line, head: { seq, hash: sha256(line) } };
}
