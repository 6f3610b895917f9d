import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { doctor } from "../support/doctor.ts";
import { createGiteaWorld, GATE_SCOPES, startGitea } from "../support/gitea.ts";
import { createGitHubWorld } from "../support/github.ts";
import { operationOf } from "../support/github-description.ts";
import { serveRulesets } from "../support/github-rulesets.ts";
import { REPOSITORY } from "../support/world.ts";

function asAdmin(world, token) {
  world.write("../admin.token", token);
  return () => doctor(world, ["--home", world.home, "--admin-token", join(world.dir, "admin.token")]);
}

describe("on GitHub", () => {
  test("the rulesets that it prints are valid, and satisfy it", async () => {
    const world = await createGitHubWorld({}, { start: false });
    let isClassic = false;
    const rulesets = serveRulesets(world.github, { classic: () => isClassic });
    const { status, rules } = await doctor(world);
    expect(status).toMatchObject({ sandbox: "ok", protection: "failed", bypass: "unknown" });
    for (const purpose of ["read", "publish", "dispatch", "push"]) expect(status[`${purpose} credential`]).toBe("ok");
    const creation = operationOf("repos/create-repo-ruleset");
    expect(rules.flatMap((body) => creation.requestFlaws({ owner: "acme", repo: "books" }, body))).toEqual([]);
    isClassic = true;
    expect((await doctor(world)).status.protection).toBe("unknown");

    rulesets.push(...rules);
    expect((await doctor(world)).status).toMatchObject({ protection: "ok", bypass: "unknown", "gate's way in": "ok" });
    const examine = asAdmin(world, world.github.addToken("maya", { administration: "write" }));
    expect(await examine()).toMatchObject({ code: 0, status: { bypass: "ok" } });

    rulesets[0].bypass_actors = [{ actor_type: "RepositoryRole", actor_id: 5, bypass_mode: "always" }];
    const loose = await examine();
    expect(loose.status).toMatchObject({ bypass: "failed", "gate's way in": "failed" });
    expect(loose.said("bypass")).toContain("RepositoryRole 5");
  });

  test("finds a token or an App of the API's that could write code", async () => {
    const world = await createGitHubWorld({}, { start: false });
    serveRulesets(world.github);
    const { publish: _, ...apps } = world.forge.apps;
    world.setPolicy({ forge: { ...world.forge, apps } });
    world.write(`secrets/api/publish/${REPOSITORY}.token`, world.github.addToken("bot", { contents: "write" }));
    world.github.apps.get(apps.dispatch).permissions.contents = "write";
    expect((await doctor(world)).status).toMatchObject({
      "publish credential": "failed",
      "dispatch credential": "failed",
    });
  });
});

test("on Gitea, sees through a reader's push, and finds the way in by a pull request", async () => {
  const gitea = await startGitea({ ...GATE_SCOPES, ada: "write:repository", watcher: "write:repository" });
  onTestFinished(() => gitea.stop());
  const world = await createGiteaWorld(gitea);
  const examine = asAdmin(world, gitea.tokens.admin);
  const sound = { "read credential": "ok", "publish credential": "ok", "push credential": "ok", protection: "ok" };
  expect((await doctor(world)).status).toMatchObject({ ...sound, bypass: "unknown", "gate's way in": "ok" });

  await world.gitea.call("admin", "PUT", "/collaborators/watcher", { permission: "read" });
  world.write(`secrets/api/${REPOSITORY}.token`, gitea.tokens.watcher);
  const reader = await examine();
  expect([reader.status.bypass, reader.said("read credential")]).toEqual([
    "ok",
    expect.stringContaining("may only read"),
  ]);

  world.write(`secrets/api/${REPOSITORY}.token`, gitea.tokens.ada);
  await world.gitea.call("admin", "PATCH", "/branch_protections/main", { enable_merge_whitelist: false });
  const loose = await examine();
  expect(loose.status).toMatchObject({
    "read credential": "failed",
    "publish credential": "failed",
    protection: "failed",
  });
  expect(loose.said("bypass")).toContain("every writer may merge");

  await world.gitea.call("admin", "DELETE", "/branch_protections/main");
  const rule = JSON.stringify({ ...loose.rules[0], priority: 1 }).replaceAll("PUSH_USER", "gate-push");
  await world.gitea.call("admin", "POST", "/branch_protections", JSON.parse(rule));
  expect((await examine()).status).toMatchObject({ protection: "ok", bypass: "ok", "gate's way in": "ok" });
});
