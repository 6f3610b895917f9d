import type { Companion } from "../companion.ts";

export const notifier: Companion = async () => {};
