import { execFileSync } from "node:child_process";

/** Tests that start real processes run the built command. Types are checked elsewhere. */
export default function build() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
