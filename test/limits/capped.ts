import { execFileSync } from "node:child_process";
import { LIMITS } from "../../src/limits.ts";
import { createWorld } from "../support/world.ts";

export const MiB = 2 ** 20;

/** For each process, git included. Past either, it fails or is killed. */
const CAPS = [`--data=${1024 * MiB}`, "--cpu=60"];
export const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=384" };

const BUILT_LIMITS = new URL("../../dist/limits.js", import.meta.url);

/**
 * A world whose API is a real process, under a cap on memory and processor time. A limit that takes minutes to reach
 * is `lowered`, unless FULL_LIMITS is set. `world.limits` has those in force.
 */
export async function cappedWorld({ policy, lowered, http } = {}) {
  const world = await createWorld(policy, { start: false, http });
  world.limits = { ...LIMITS, ...(!process.env.FULL_LIMITS && lowered) };
  const preload = `import { LIMITS } from "${BUILT_LIMITS}"; Object.assign(LIMITS, ${JSON.stringify(world.limits)});`;
  const NODE_OPTIONS = `${SMALL_HEAP.NODE_OPTIONS} --import=data:text/javascript,${encodeURIComponent(preload)}`;
  world.api = await world.serve(["--only", "api"], { env: { NODE_OPTIONS, GATE_LOG: "error" } });
  execFileSync("prlimit", [`--pid=${world.api.pid}`, ...CAPS]);
  return world;
}
