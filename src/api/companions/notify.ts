import type { Companion } from "../companion.ts";

export const notifier: Companion = async ({ ledger, draining }) => {
  if (Object.keys(ledger.home.settings.notify).length === 0) return;
  await (await import("../../notify/notify.ts")).keepNotifying(ledger, draining);
};
