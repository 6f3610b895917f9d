import { GateError } from "../errors.ts";

/** A call to the forge failed. */
export class ForgeError extends GateError {
  /** The HTTP status of the reply. It is 500 when none came. */
  readonly status: number;
  /** Set by a rate limit: the time, in milliseconds since 1970, before which no call is made. */
  readonly retryAt: number | undefined;

  constructor(status: number, message: string, remedy: string, retryAt?: number) {
    super("forge_failed", message, remedy);
    this.status = status;
    this.retryAt = retryAt;
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof ForgeError && error.retryAt === undefined && statuses.includes(error.status);
