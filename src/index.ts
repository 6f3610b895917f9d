export { type ClientOptions, GateClient, type ListOptions, type RequestKey } from "./client/client.ts";
export { type ErrorCode, GateError } from "./errors.ts";
export type { Fields, Finding, Kind, Payload, Subject } from "./records/schemas.ts";
export { generateKey, type PrivateJwk, type PublicJwk } from "./records/signer.ts";
export { subjectOf } from "./records/subject.ts";
export type { Detail } from "./views/detail.ts";
export type { GateInfo, Me } from "./views/gate.ts";
export type { CheckJob, Job, Queue, ReviewJob } from "./views/jobs.ts";
export type { Condition, State, Status, StatusList } from "./views/status.ts";
