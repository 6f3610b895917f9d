import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorld } from "../support/world.ts";

test("cosign verifies an attestation by a local key, and refuses another commit, key or claim", async () => {
  const world = await createWorld();
  const change = await world.ready();
  await world.lands(change);
  const save = (name, content) => writeFileSync(join(world.dir, name), content);
  const saveKey = async () => save("gate.pub", (await world.gate(["gate-key", "pem", "--home", world.home])).stdout);
  const { stdout: envelope } = await world.gate(["audit", "attestation", change.candidate], { as: "deploy" });
  await saveKey();

  function cosign(commit, signed = envelope) {
    save("gate.intoto.json", signed);
    save("commit", execFileSync("git", ["--git-dir", world.remote.dir, "cat-file", "commit", commit]));
    const args = [
      ...["verify-blob-attestation", "--key", "gate.pub", "--signature", "gate.intoto.json"],
      ...["--type", "https://slsa.dev/verification_summary/v1", "commit"],
      // With no transparency log and no bundle, it contacts nothing.
      ...["--insecure-ignore-tlog", "--new-bundle-format=false"],
    ];
    const { error, stderr } = spawnSync("cosign", args, {
      cwd: world.dir,
      env: { PATH: process.env.PATH, HOME: world.dir },
    });
    if (error) throw new Error("This test needs cosign on PATH. Install it, for example from conda-forge.");
    return stderr.toString();
  }

  expect(cosign(change.candidate)).toContain("Verified OK");
  expect(cosign(change.base)).toContain("no matching subject digest");
  const { payload, ...rest } = JSON.parse(envelope);
  const inflated = btoa(atob(payload).replace("LEVEL_0", "LEVEL_4"));
  expect(cosign(change.candidate, JSON.stringify({ ...rest, payload: inflated }))).toContain(
    "accepted signatures do not match",
  );
  await world.gate(["gate-key", "rotate", "api", "--home", world.home]);
  await saveKey();
  expect(cosign(change.candidate)).toContain("accepted signatures do not match");
});
