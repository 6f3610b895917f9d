import { GateError, messageOf } from "../errors.ts";

/** Knex puts the statement, values and all, before the driver's own words. */
export function driverWords(cause: unknown): string {
  const said = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
  return said.split(" - ").at(-1) ?? said;
}

export const storageError = (cause: unknown): GateError =>
  cause instanceof GateError
    ? cause
    : new GateError(
        "storage_unavailable",
        `The database failed: ${driverWords(cause)}`,
        "Send it again. If it keeps failing, an operator checks the database and its disk.",
      );

export function failStorage(cause: unknown): never {
  throw storageError(cause);
}
