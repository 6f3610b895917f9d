import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { refusal } from "./github.ts";
import { GATE } from "./processes.ts";

export const WORKFLOW_FILE = fileURLToPath(new URL("../../workflows/github/gate.yml", import.meta.url));
export const WORKFLOW = parse(readFileSync(WORKFLOW_FILE, "utf8"));

/** Has the fake GitHub take dispatches of the shipped workflow. Returns the list of those that it took. */
export function serveDispatches(github) {
  const runs = [];
  github.endpoint("actions/create-workflow-dispatch", "actions:write", ({ params, body }) => {
    if (params.workflow_id !== "gate.yml") throw refusal(404, "Not Found");
    const [declared, given] = [WORKFLOW.on.workflow_dispatch.inputs, body.inputs].map(
      (o) => `${Object.keys(o).sort()}`,
    );
    if (declared !== given) throw refusal(422, "Unexpected inputs provided");
    runs.push(body);
  });
  return runs;
}

const shell = (script, options) =>
  new Promise((resolve) =>
    execFile("bash", ["-e", "-c", script], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, log: stdout + stderr }),
    ),
  );

/**
 * Plays the shipped workflow's jobs, each in an empty folder, up to the first step that fails. Steps that install
 * programs are left out. `between(job, artifacts)` is called after each job. Returns the last step: `{ job, code, log }`.
 */
export async function play(world, issuer, { inputs }, between = () => {}) {
  const root = mkdtempSync(join(world.dir, "run-"));
  const [bin, artifacts] = [join(root, "bin"), join(root, "artifacts")];
  mkdirSync(bin);
  writeFileSync(join(bin, "gate"), `#!/bin/sh\nexec "${process.execPath}" "${GATE}" "$@"\n`, { mode: 0o755 });
  const expand = ([name, value]) => [name, value.replace(/\$\{\{ inputs\.(\w+) \}\}/, (_, input) => inputs[input])];
  const shared = { ...Object.fromEntries(Object.entries(WORKFLOW.env).map(expand)), GATE_URL: world.url };

  let last = {};
  for (const [job, { steps, permissions = WORKFLOW.permissions }] of Object.entries(WORKFLOW.jobs)) {
    const cwd = mkdtempSync(join(root, job));
    const env = {
      PATH: `${bin}:${process.env.PATH}`,
      HOME: cwd,
      ...shared,
      ...(permissions["id-token"] && issuer.env),
    };
    for (const { name, run, uses, with: files } of steps) {
      if (uses) {
        const places = [join(cwd, files.path), join(artifacts, files.name)];
        cpSync(...(uses.includes("upload") ? places : places.reverse()), { recursive: true });
      } else if (!name.startsWith("Install")) last = { job, ...(await shell(run, { cwd, env })) };
      if (last.code) return last;
    }
    await between(job, artifacts);
  }
  return last;
}
