import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isAncestor } from "../../src/git/ancestry.ts";
import { lowerLimits, mirrored } from "../support/mirrored.ts";
import { MAIN } from "../support/repo.ts";

const hook = (repo, script) =>
  writeFileSync(join(repo.dir, "hooks/pre-receive"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });

test("ancestry is an answer or an error, never a guess", async () => {
  const { base, mirror, fetch, branch } = await mirrored("path");
  const far = branch("far", branch("near").expected);
  await fetch(far);
  const absent = "1".repeat(40);

  expect(await isAncestor(mirror, base, base)).toBe(true);
  expect(await isAncestor(mirror, base, far.expected)).toBe(true);
  expect(await isAncestor(mirror, far.expected, base)).toBe(false);
  expect(await isAncestor(mirror, absent, base)).toBe(false);
  await expect(isAncestor(mirror, base, absent)).rejects.toMatchObject({ code: "git_failed" });
});

describe.each(["path", "http"])("over %s", (over) => {
  test("the target moves once, only forward, and only from where it was seen", async () => {
    const { repo, base, push, candidate } = await mirrored(over);
    const [first, second] = [await candidate("first"), await candidate("second")];
    const names = repo.git(["for-each-ref", "--format=%(refname)"]);

    expect(await push(first)).toEqual({ outcome: "moved" });
    expect(await push(first)).toEqual({ outcome: "moved" });
    expect(await push(second)).toEqual({ outcome: "stale" });
    await expect(push(base, first)).rejects.toMatchObject({ code: "not_descendant" });
    expect([repo.tip(), repo.git(["for-each-ref", "--format=%(refname)"])]).toEqual([first, names]);
  });

  test("a hook's refusal comes back in its own words", async () => {
    const { repo, push, candidate } = await mirrored(over);
    hook(repo, "echo closed for the release >&2; exit 1");
    const reason = expect.stringContaining("closed for the release");
    expect(await push(await candidate())).toEqual({ outcome: "refused", reason });
  });

  test("a race lost on the remote is stale", async () => {
    const { repo, push, candidate } = await mirrored(over);
    const [ours, theirs] = [await candidate("ours"), await candidate("theirs")];
    hook(repo, `echo ${theirs} > ${MAIN}`);
    expect([await push(ours), repo.tip()]).toEqual([{ outcome: "stale" }, theirs]);
  });

  test("a tag that shadows the target is named", async () => {
    const { repo, base, push, candidate } = await mirrored(over);
    repo.git(["update-ref", `refs/tags/${MAIN}`, base]);
    const reason = expect.stringContaining("refs/tags/refs/heads/main");
    expect(await push(await candidate())).toEqual({ outcome: "refused", reason });
  });

  test("a push that outlasts its time limit is unknown", async () => {
    const { repo, push, candidate } = await mirrored(over);
    const to = await candidate();
    hook(repo, "sleep 2; exit 1");
    lowerLimits({ remoteGitSeconds: 0.3 });
    expect(await push(to)).toEqual({ outcome: "unknown", reason: "no answer in 0.3 s" });
  });
});

test("a lost reply is unknown", async () => {
  const { repo, server, push, candidate } = await mirrored("http");
  const to = await candidate();
  server.fault = "drop-reply";
  expect([(await push(to)).outcome, repo.tip()]).toEqual(["unknown", to]);
});

test("a rejection of a push that did land is not believed", async () => {
  const { repo, push, candidate } = await mirrored("http");
  const to = await candidate();
  hook(repo, `echo ${to} > ${MAIN}; exit 1`);
  expect(await push(to)).toEqual({ outcome: "moved" });
});

test("a read token, a wrong token and a remote that is down are refusals", async () => {
  const { repo, base, server, push, candidate, useToken } = await mirrored("http", {
    readToken: "r3ad",
    pushToken: "pu5h",
  });
  const refusal = (words) => ({ outcome: "refused", reason: expect.stringMatching(words) });
  useToken("r3ad");
  const to = await candidate();
  expect(await push(to)).toEqual(refusal(/403/));
  useToken("wr0ng");
  expect(await push(to)).toEqual(refusal(/401/));
  useToken("pu5h");
  server.stop();
  expect(await push(to)).toEqual(refusal(/connect/));
  expect(repo.tip()).toBe(base);
});
