import { type DestinationStream, type Logger, pino } from "pino";

export type Log = Logger;

/** How much is kept for a log that cannot be written. Lines beyond it are dropped. */
const BACKLOG_BYTES = 8 * 2 ** 20;

/** Lines that are logged together, as those of one journal transaction are, share one write. */
function standardError(): DestinationStream {
  // A log that cannot be written, on a full disk for one, must not stop the gate.
  const stderr = pino.destination({ fd: 2, sync: true, maxLength: BACKLOG_BYTES }).on("error", () => {});
  const lines: string[] = [];
  const flush = (): void => void stderr.write(lines.splice(0).join(""));
  return { write: (line) => lines.push(line) === 1 && queueMicrotask(flush) };
}

/** JSON lines on standard error. GATE_LOG sets the level. */
export function createLog(name: string): Log {
  const options = {
    level: process.env.GATE_LOG ?? "info",
    base: { name },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  return pino(options, standardError());
}
