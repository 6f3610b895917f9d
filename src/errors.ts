/** Every code that the API refuses with, and its HTTP status. Where several apply, the first is given. */
export const REFUSALS = {
  malformed_record: 400,
  digest_mismatch: 400,
  bad_request: 400,
  unknown_key: 401,
  bad_signature: 401,
  key_inactive: 401,
  wrong_audience: 401,
  record_expired: 401,
  token_invalid: 401,
  not_permitted: 403,
  identity_disabled: 403,
  self_review: 403,
  target_not_allowed: 403,
  outside_lane: 403,
  task_invalid: 403,
  not_found: 404,
  subject_mismatch: 409,
  request_taken: 409,
  request_closed: 409,
  already_promoted: 409,
  promotion_in_progress: 409,
  source_moved: 409,
  base_stale: 409,
  too_large: 413,
  rate_limited: 429,
  not_descendant: 422,
  empty_change: 422,
  out_of_scope: 422,
  over_budget: 422,
  object_invalid: 422,
  artifact_missing: 422,
  not_promoted: 422,
  remote_unavailable: 503,
  config_invalid: 503,
  storage_unavailable: 503,
  draining: 503,
  internal_error: 500,
} as const;

export type RefusalCode = keyof typeof REFUSALS;

/** Codes that arise outside an HTTP exchange. */
type LocalCode =
  | "usage"
  | "unreachable"
  | "bad_input"
  | "git_failed"
  | "cannot_listen"
  | "journal_broken"
  | "sandbox_unavailable"
  | "forge_failed"
  | "not_verified";

export type ErrorCode = RefusalCode | LocalCode;

/** The work could not be done. Scripts depend on `code`; the message says what happened, the remedy what to do. */
export class GateError extends Error {
  override readonly name = "GateError";
  readonly code: ErrorCode;
  readonly remedy: string;

  constructor(code: ErrorCode, message: string, remedy: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.remedy = remedy;
  }
}

export const isRefusalCode = (code: string): code is RefusalCode => Object.hasOwn(REFUSALS, code);

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
