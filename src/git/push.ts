import type { Oid } from "../change/types.ts";
import { GateError, messageOf } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { isRef } from "../records/fields.ts";
import { short } from "../text.ts";
import { isAncestor } from "./ancestry.ts";
import { fetchRefs } from "./fetch.ts";
import { pushWhileHeld, type Right } from "./last-word.ts";
import type { Mirror } from "./mirror.ts";
import { type Access, accessTo, type Remote, wordsOf } from "./remote.ts";

export interface Move {
  target: string;
  from: Oid;
  to: Oid;
  /** Nothing is sent once it has run out, and a push that is under way is ended. */
  right?: Right;
}

/** After `stale` and `refused` this push certainly did not move the ref. After `unknown` it may have, or may yet. */
export type PushResult =
  | { outcome: "moved" }
  | { outcome: "stale" }
  | { outcome: "refused"; reason: string }
  | { outcome: "unknown"; reason: string };

/** Git's own lines for a failure before the update was sent, or for its being turned away at the door. */
const NEVER_ARRIVED = new RegExp(
  `^(fatal|error): (${[
    "unable to access|unable to connect|unable to look up|repository .* not found|Could not read from remote repository",
    "Authentication failed|could not read (Username|Password)|RPC failed; HTTP 40[13]",
  ].join("|")})`,
  "m",
);
const AMBIGUOUS = /^error: dst refspec .* matches more than one/m;
const REJECTED_BY_HTTP = /^error: RPC failed; HTTP 4(04|13|22|29)/m;

/** Moves the target forward by compare-and-swap, and writes no other ref. It throws only before anything is sent. */
export async function pushTarget(mirror: Mirror, remote: Remote, move: Move): Promise<PushResult> {
  const { target, from, to } = move;
  if (!isRef(target)) throw new GateError("config_invalid", "The target is not a ref name.", "Correct the policy.");
  // A lease that matches would let any commit through, a rewind included.
  if (!(await isAncestor(mirror, from, to))) {
    const message = `${short(to)} does not descend from ${short(from)}.`;
    throw new GateError("not_descendant", message, "Nothing was pushed. Rebase the change onto the target.");
  }
  let access: Access;
  try {
    access = await accessTo(remote);
  } catch (error) {
    return { outcome: "refused", reason: messageOf(error) };
  }
  try {
    return await push(mirror, remote, access, move);
  } catch (error) {
    return { outcome: "unknown", reason: wordsOf(access, messageOf(error)) };
  }
}

async function push(mirror: Mirror, remote: Remote, access: Access, move: Move): Promise<PushResult> {
  const { target, from, to } = move;
  const { url, config, env } = access;
  const args = [
    "push",
    "--porcelain",
    "--no-follow-tags",
    `--force-with-lease=${target}:${from}`,
    "--",
    url,
    `${to}:${target}`,
  ];
  const options = { config, env, mayFail: true, timeoutSeconds: LIMITS.remoteGitSeconds };
  const { stdout, stderr } = await (move.right
    ? pushWhileHeld(mirror, move.right, args, options)
    : mirror.git.run(args, options));
  const rows = `${stdout}`.split("\n").map((line) => line.split("\t"));
  const [flag, , summary = ""] = rows.find(([, refspec]) => refspec === `${to}:${target}`) ?? [];
  if (flag === " " || flag === "=") return { outcome: "moved" };
  if (summary.startsWith("[rejected] (stale info)")) return { outcome: "stale" };
  if (AMBIGUOUS.test(stderr)) {
    const reason = `The remote has a ref such as refs/tags/${target}, which makes ${target} ambiguous. Delete that ref.`;
    return { outcome: "refused", reason };
  }
  const reason = wordsOf(access, `${stderr}\n${summary}`);
  if (NEVER_ARRIVED.test(stderr)) return { outcome: "refused", reason };
  if (!/^\[(remote )?rejected\]/.test(summary) && !REJECTED_BY_HTTP.test(stderr)) return { outcome: "unknown", reason };

  // A rejection is not proof. The push may have lost a race, or be the copy that curl sends when a reply is lost.
  const now = await fetchRefs(mirror, remote, { target, sources: [] }).catch(() => undefined);
  if (!now) return { outcome: "unknown", reason };
  if (now.tip === from) return { outcome: "refused", reason };
  return { outcome: (await isAncestor(mirror, to, now.tip)) ? "moved" : "stale" };
}
