// Saves GitHub's published description of its REST API, which the services tests hold the fake GitHub to.
// Its package is 400 MB installed, so it is not a dependency: only the one 13 MB file is unpacked.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const [PACKAGE, FILE] = ["@octokit/openapi@24.0.0", "api.github.com.json"];
const cwd = process.env.GITHUB_OPENAPI_DIR ?? "/opt/gate-tools/github-openapi";

export const DESCRIPTION = join(cwd, FILE);

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  mkdirSync(cwd, { recursive: true });
  const archive = execFileSync("npm", ["pack", "--silent", PACKAGE], { cwd, encoding: "utf8" }).trim();
  execFileSync("tar", ["-xzf", archive, "--strip-components=2", `package/generated/${FILE}`], { cwd });
  rmSync(join(cwd, archive));
  console.log(DESCRIPTION);
}
