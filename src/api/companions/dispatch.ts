import type { Companion } from "../companion.ts";

export const workflowDispatcher: Companion = async () => {};
