import type { Companion } from "../companion.ts";

export const retention: Companion = async () => {};
