import type { Companion } from "../companion.ts";

export const forgeKeeper: Companion = async () => {};
