import { PassThrough, type Readable } from "node:stream";
import type { Oid } from "../change/types.ts";
import { LIMITS } from "../limits.ts";
import type { Mirror } from "./mirror.ts";
import { FLUSH, packet, packetLength } from "./packets.ts";
import { cannotStart, complaintsOf, gitFailed, stop } from "./run.ts";

/** `protocol` is the request's Git-Protocol header. Only its meaning reaches git, never its text. */
const isVersion2 = (protocol: string | undefined): boolean => protocol?.split(":").includes("version=2") ?? false;

/** The stream fails if git does or takes too long, and destroying it ends git. */
function serve(
  { git }: Mirror,
  protocol: string | undefined,
  flags: string[],
  input: Buffer | "",
  preface = "",
): Readable {
  const child = git.start(["upload-pack", "--stateless-rpc", ...flags, git.dir], {
    config: { "uploadpack.allowAnySHA1InWant": "true", "uploadpack.allowFilter": "true" },
    env: isVersion2(protocol) ? { GIT_PROTOCOL: "version=2" } : {},
  });
  const reply = new PassThrough();
  const complaints = complaintsOf(child);
  const fail = (why: string) => reply.destroy(gitFailed("upload-pack", why));
  const timer = setTimeout(fail, LIMITS.remoteGitSeconds * 1000, `no end in ${LIMITS.remoteGitSeconds} s`);
  reply.on("close", () => {
    clearTimeout(timer);
    stop(child);
  });
  // Git tells the client of an unknown commit in the reply. And asked over HTTP for a shallow fetch in version 0, it
  // answers the first round in full and then fails for want of a second.
  const answered = () => /not our ref|the remote end hung up/.test(complaints());
  child.on("error", (cause) => reply.destroy(cannotStart(cause)));
  child.on("close", (code) => (code === 0 || answered() ? reply.end() : fail(complaints())));
  reply.write(preface);
  child.stdout.pipe(reply, { end: false });
  child.stdin.end(input);
  return reply;
}

/** The whole body for `GET info/refs?service=git-upload-pack`, as `application/x-git-upload-pack-advertisement`. */
export function advertise(mirror: Mirror, protocol: string | undefined): Readable {
  const preface = isVersion2(protocol) ? "" : packet("# service=git-upload-pack") + FLUSH;
  return serve(mirror, protocol, ["--advertise-refs"], "", preface);
}

/** The body for `POST git-upload-pack`, as `application/x-git-upload-pack-result`. Any commit can be had by its id. */
export const uploadPack = (mirror: Mirror, protocol: string | undefined, requestBody: Buffer): Readable =>
  serve(mirror, protocol, [], requestBody);

/** The objects that a request asks for, as far as it is well formed. */
export function wantsOf(requestBody: Buffer): Oid[] {
  const wants = new Set<Oid>();
  for (let at = 0; at < requestBody.length; ) {
    const length = packetLength(requestBody.subarray(at, at + 4));
    if (Number.isNaN(length)) break;
    const oid = /^want ([0-9a-fA-F]{40})/.exec(requestBody.toString("latin1", at + 4, at + length))?.[1];
    if (oid) wants.add(oid.toLowerCase());
    at += Math.max(length, 4);
  }
  return [...wants];
}
