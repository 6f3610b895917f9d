import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { eventually } from "../support/processes.ts";
import { replicaOf } from "../support/replicas.ts";
import { GIT_ENV, Repo } from "../support/repo.ts";
import { createWorld, REPOSITORY } from "../support/world.ts";

/** What several APIs on one database must do. */
export function replicaBehaviour(newDatabase) {
  const twoReplicas = async (policy) => {
    const world = await createWorld(policy, { settings: { database: await newDatabase() } });
    return [world, await replicaOf(world).start()];
  };

  test("a record sent to one replica is seen at the next call to another, and wakes a wait there", async () => {
    const [world, other] = await twoReplicas();
    const change = await world.propose();
    const waiting = other.status(change, 60);
    await other.attest(change.candidate);
    expect(await world.blockers(change)).toEqual(["review_missing"]);
    const digest = await other.as("ci").uploadArtifact(Buffer.from("a log"));
    await world.attest(change.base, { artifacts: [{ name: "log", sha256: digest }] });

    await world.review(change);
    expect(await waiting).toMatchObject({ state: "promoted" });
  });

  test("each job goes to one caller", async () => {
    const [world, other] = await twoReplicas();
    const changes = [await world.propose(), await world.propose(), await world.propose()];
    const claims = Array.from({ length: 12 }, (_, i) => (i % 2 ? world : other).as(i < 6 ? "ci" : "ci2").claim());
    const jobs = (await Promise.all(claims)).filter(Boolean);
    expect(jobs.map(({ commit }) => commit).sort()).toEqual(changes.map(({ candidate }) => candidate).sort());
  });

  test("a queue commit that one replica built can be fetched from another", async () => {
    const [world, other] = await twoReplicas({ landing: "queue" });
    const [first, second] = [await world.propose({ "a.txt": "a" }), await world.propose({ "b.txt": "b" })];
    await world.lands(await world.satisfy(first));
    await world.satisfy(second);
    const { commit } = await eventually(() => world.as("ci").claim({ wait: 1 }));
    expect(commit).not.toBe(second.candidate);

    const clone = new Repo(join(world.dir, "runner.git"));
    const header = `http.extraHeader=Authorization: Bearer ${await other.as("ci").token()}`;
    const url = `${other.url}/git/${REPOSITORY}.git`;
    await promisify(execFile)("git", ["-C", clone.dir, "-c", header, "fetch", url, commit], { env: GIT_ENV });
    expect(clone.git(["rev-parse", `${commit}^2`])).toBe(second.candidate);
  });
}
