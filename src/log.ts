import { type Logger, pino } from "pino";

export type Log = Logger;

/** JSON lines on standard error. GATE_LOG sets the level. */
export function createLog(name: string): Log {
  const options = {
    level: process.env.GATE_LOG ?? "info",
    base: { name },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  // A log that cannot be written, on a full disk for one, must not stop the gate.
  const stderr = pino.destination({ fd: 2, sync: true }).on("error", () => {});
  return pino(options, stderr);
}
