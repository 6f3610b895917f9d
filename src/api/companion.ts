import type { Api } from "./route.ts";

/** Work that the API process does unprompted. It runs until `api.draining` aborts, and handles its own failures. */
export type Companion = (api: Api) => Promise<void>;
