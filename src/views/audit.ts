export const PACKS_PER_CALL = 1000;
