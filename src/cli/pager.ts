import { spawnSync } from "node:child_process";
import { type Line, render } from "./lines.ts";
import { hasColour, say } from "./output.ts";

const ignore = (): void => {};

/** Shows lines through the user's pager, as git does. If there is no terminal or the pager fails, they are printed. */
export function page(lines: Line[]): void {
  const pager = process.env.GATE_PAGER ?? process.env.PAGER ?? "less";
  if (pager && process.stdout.isTTY) {
    // Ctrl-C is the pager's own to handle: were this process to end, it would leave the pager adrift.
    process.on("SIGINT", ignore);
    const { status } = spawnSync(pager, {
      shell: true,
      input: render(lines, hasColour(process.stdout)),
      stdio: ["pipe", "inherit", "ignore"],
      // Colours are let through, and long lines are folded where a user's -S would hide their ends.
      env: { ...process.env, LESS: `${process.env.LESS ?? "-FX"} -R -+S` },
    });
    process.off("SIGINT", ignore);
    if (status === 0) return;
  }
  say(lines);
}
