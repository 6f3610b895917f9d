import { GateError, messageOf } from "../errors.ts";
import { Home } from "../home/home.ts";
import { startPromoter } from "./start.ts";

/** The promoter as a child of `gate serve`. It lives as long as the channel to its parent does. */

export type Report = { settled: true } | { failure: Pick<GateError, "code" | "message" | "remedy"> };

/** A gate that was killed is about to be started again, and its next promoter must not wait for this one. */
const ORPHAN_MS = 200;

const report = (message: Report): Promise<unknown> => new Promise((resolve) => process.send?.(message, resolve));

// A terminal's interrupt reaches the whole process group. The parent decides when to stop.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
const ending = new Promise<"dismissed" | "orphaned">((resolve) => {
  process.once("message", () => resolve("dismissed")).once("disconnect", () => resolve("orphaned"));
  if (!process.connected) resolve("orphaned");
});

try {
  const promoter = await startPromoter(new Home(process.argv[2] ?? "."), process.env.GATE_DATABASE);
  void promoter.settled.then(() => report({ settled: true }));
  await promoter.stop((await ending) === "orphaned" ? ORPHAN_MS : undefined);
  process.exit(0);
} catch (error) {
  const { code, remedy } =
    error instanceof GateError
      ? error
      : ({ code: "internal_error", remedy: "Check the home's files and their owners." } as const);
  await report({ failure: { code, message: `The promoter cannot start: ${messageOf(error)}`, remedy } });
  process.exit(1);
}
