// Compiles src/ to dist/. `npm run types` checks the types.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck"], { stdio: "inherit" });
chmodSync("dist/cli/main.js", 0o755);

buildSync({
  entryPoints: ["index.html", "main.ts", "style.css", "icon.svg"].map((file) => `src/web/${file}`),
  outdir: "dist/web",
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  format: "esm",
});

buildSync({
  entryPoints: ["src/cli/status-only.ts"],
  outdir: "dist/cli",
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
});
