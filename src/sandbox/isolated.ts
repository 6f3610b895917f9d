import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { GateError } from "../errors.ts";
import { isLoopback } from "../loopback.ts";
import { runGroup } from "./process.ts";
import { withScratch } from "./scratch.ts";
import type { Command, Finished } from "./types.ts";
import { viewOf } from "./view.ts";

const REMEDY =
  "On Linux, install bubblewrap, socat and ripgrep (apt install bubblewrap socat ripgrep) and allow unprivileged " +
  "user namespaces. On macOS, install ripgrep. To run candidate code unconfined, pass --no-sandbox.";

export const cannotStart = ({ stderr }: Finished): GateError =>
  new GateError(
    "sandbox_unavailable",
    `The sandbox did not start: ${stderr.toString().trim() || "no reason given"}`,
    REMEDY,
  );

const STARTED = "+";

/** On Linux the runtime starts a relay to its proxy in the background. A quick command could call before it listens. */
const AWAIT_RELAY = "for _ in {1..200}; do (: <>/dev/tcp/127.0.0.1/3128) 2>/dev/null && break; sleep 0.01; done";

/** The first thing to run inside the sandbox. Its arguments are a folder, a marker file and the command. */
function launcher({ network = [], mergeOutput }: Command): string {
  // Loopback is the sandbox's own, for the servers that tests start, unless the machine's is among the hosts.
  const direct = network.some((host) => isLoopback(host.toLowerCase().replace(/:\d+$/, "")))
    ? ""
    : "localhost,127.0.0.1,::1";
  return [
    `export NO_PROXY=${direct} no_proxy=${direct}`,
    network.length > 0 && process.platform === "linux" ? AWAIT_RELAY : "",
    'cd "$1" || exit',
    `printf ${STARTED}`,
    mergeOutput ? "exec 2>&1" : "",
    '(shift 2; exec -- "$@") && : >"$2"',
  ].join("\n");
}

/**
 * Runs a command under its own copy of the sandbox runtime. The runtime keeps one list of hosts for a whole process,
 * and concurrent commands have different lists.
 */
export function runIsolated(command: Command & { env: { PATH: string; TMPDIR: string } }): Promise<Finished> {
  const { argv, cwd, env, read = [], write = [], hide = [], network = [] } = command;
  const program = createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime/dist/cli.js");
  return withScratch(async (control) => {
    const [settings, outbox] = [join(control, "settings.json"), join(control, "out")];
    const succeeded = join(outbox, "succeeded");
    await mkdir(outbox);
    const filesystem = viewOf({
      read: [cwd, control, join(dirname(program), "../vendor"), ...read],
      write: [outbox, ...write],
      hide,
      searchPath: env.PATH,
    });
    const allowAllUnixSockets = command.unixSockets === true && process.platform === "linux";
    const hosts = { allowedDomains: network, deniedDomains: [], allowAllUnixSockets };
    await writeFile(settings, JSON.stringify({ filesystem, network: hosts }));

    const launch = ["bash", "-c", launcher(command), "sandbox", cwd, succeeded, ...argv];
    const finished = await runGroup({
      ...command,
      argv: [process.execPath, program, "--settings", settings, "--", ...launch],
      // The runtime plants placeholder files in its working folder, so that must not be the candidate's.
      cwd: control,
      // It keeps its sockets in its own TMPDIR, and gives the command CLAUDE_CODE_TMPDIR for one.
      env: { ...env, TMPDIR: control, CLAUDE_CODE_TMPDIR: env.TMPDIR },
      mergeOutput: false,
    });

    // The mark is written before any untrusted code runs, so a command cannot pass off its failure as the sandbox's.
    if (finished.stdout.toString("latin1", 0, 1) !== STARTED) throw cannotStart(finished);
    // The runtime also exits 0 when a signal from outside stops the sandbox, as at a shutdown.
    if (finished.exitCode === 0 && !existsSync(succeeded)) {
      throw new GateError("sandbox_unavailable", "The sandbox was stopped before the command ended.", "Run it again.");
    }
    return { ...finished, stdout: finished.stdout.subarray(STARTED.length) };
  });
}
