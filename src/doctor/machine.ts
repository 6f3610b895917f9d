import { gitVersion } from "../git/probes.ts";
import { openSandbox } from "../sandbox/open.ts";
import { failed, ok, unknown, type Verdict } from "./finding.ts";

/** What OIDC tokens and GitHub Apps allow. Records allow more. */
const SKEW_SECONDS = 60;
const TIMEOUT_MS = 10_000;

export async function checkGit(): Promise<Verdict> {
  const version = await gitVersion();
  const [major = 0, minor = 0] = version;
  const found = `git is ${version.join(".")}.`;
  return major > 2 || (major === 2 && minor >= 39) ? ok(found) : failed(found, "Install git 2.39 or later.");
}

export async function checkSandbox(): Promise<Verdict> {
  await openSandbox();
  return ok("A command ran in the sandbox.");
}

/** Compares this clock with the Date header of a server, which is asked with no credential. */
export async function checkClock(origin: string): Promise<Verdict> {
  const sent = Date.now();
  const reply = await fetch(origin, {
    method: "HEAD",
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => undefined);
  const theirs = Date.parse(reply?.headers.get("date") ?? "");
  if (Number.isNaN(theirs)) return unknown(`${origin} did not tell the time.`, "Check that this machine uses NTP.");
  const ahead = Math.round(((sent + Date.now()) / 2 - theirs) / 1000);
  if (Math.abs(ahead) <= SKEW_SECONDS) return ok(`This clock is within ${SKEW_SECONDS} s of that of ${origin}.`);
  const detail = `This clock is ${Math.abs(ahead)} s ${ahead > 0 ? "ahead of" : "behind"} that of ${origin}.`;
  return failed(detail, "Have both machines set their clocks by NTP.");
}
