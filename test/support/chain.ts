import { join } from "node:path";
import { onTestFinished } from "vitest";
import { shapeOf } from "../../src/change/shape.ts";
import { checkChain } from "../../src/change/step.ts";
import { buildChain } from "../../src/git/chain.ts";
import { openMirror } from "../../src/git/mirror.ts";
import { Repo } from "./repo.ts";
import { scratch } from "./scratch.ts";

/** A mirror that a test commits to directly, starting from one commit of `files`. */
export async function queueOn(files, folder = "mirror") {
  const repo = new Repo(join(scratch(), folder));
  const mirror = await openMirror(repo.dir);
  onTestFinished(() => mirror.close());
  let count = 0;
  const commit = (parents, edits, options) => repo.commit(`refs/made/${count++}`, [parents].flat(), edits, options);
  const base = commit([], files);

  const memberOf = async (id, from, candidate, { guarded = [], ...fields } = {}) => ({
    id,
    title: `Title of ${id}`,
    builder: "alex",
    time: 1_800_000_000,
    change: await shapeOf(mirror.objects, from, candidate),
    guarded: new Set(guarded),
    ...fields,
  });
  const member = (id, edits, fields) => memberOf(id, base, commit(base, edits), fields);

  const tips = new Set();

  /** Builds a chain, which must then pass its check. */
  async function build(onto, members, style = "merge") {
    const { steps, left } = await buildChain(mirror, onto, members, style);
    const added = members.filter(({ id }) => steps.some((step) => step.id === id));
    await checkChain(mirror.objects, onto, added, steps, style);
    const tip = steps.at(-1)?.commit ?? onto;
    tips.add(tip);
    return { steps, left, tip };
  }

  const fsck = (commits = tips) => repo.git(["fsck", "--strict", "--no-dangling", ...commits]);
  return { repo, mirror, base, commit, member, memberOf, build, fsck };
}
