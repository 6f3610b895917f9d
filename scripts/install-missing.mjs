// Lets `npm start` and `npm test` work in a fresh clone.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

if (!existsSync("node_modules/typescript")) {
  console.error("Installing dependencies. Where SQLite has to be compiled, this takes a minute or two.");
  // Under `npm install --global`, this must still install here.
  execSync("npm ci --include=dev --global=false", { stdio: ["ignore", 2, 2] });
}
