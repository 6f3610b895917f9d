import { spawnSync } from "node:child_process";
import { type Line, render } from "./lines.ts";
import { hasColour, say } from "./output.ts";

/** Shows lines through the user's pager, as git does. If there is no terminal or the pager fails, they are printed. */
export function page(lines: Line[]): void {
  const pager = process.env.GATE_PAGER ?? process.env.PAGER ?? "less";
  if (pager && process.stdout.isTTY) {
    const { status } = spawnSync(pager, {
      shell: true,
      input: render(lines, hasColour(process.stdout)),
      stdio: ["pipe", "inherit", "ignore"],
      // Colours are let through, and long lines are folded where a user's -S would hide their ends.
      env: { ...process.env, LESS: `${process.env.LESS ?? "-FX"} -R -+S` },
    });
    if (status === 0) return;
  }
  say(lines);
}
