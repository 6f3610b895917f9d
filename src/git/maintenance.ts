import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Oid } from "../change/types.ts";
import { LIMITS } from "../limits.ts";
import { type Mirror, replaceFile } from "./mirror.ts";
import { inTurn } from "./turns.ts";

const MOST_PACKS = 40;
/** Of the 256 folders of loose objects one is counted, so this stands for about 2,000. */
const MOST_LOOSE_IN_SAMPLE = 8;
const DAY_MS = 24 * 3600 * 1000;
const PRUNE_EVERY_MS = 7 * DAY_MS;
const GRACE = "2.weeks.ago";
const PRUNED_MARK = "last-pruned";
const REPACK = ["repack", "-d", "-n", "-q", "--no-write-bitmap-index"];
const PATIENTLY = {
  timeoutSeconds: LIMITS.repackSeconds,
  config: { "pack.threads": "1", "pack.windowMemory": "256m" },
};

const underWay = new WeakSet<Mirror>();

const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

const ageOf = (path: string): Promise<number | undefined> =>
  stat(path).then(
    ({ mtimeMs }) => Date.now() - mtimeMs,
    () => undefined,
  );

/**
 * Tidies the mirror once packs or loose objects have piled up, and otherwise costs two folder listings. Reads go on
 * throughout. Fetches wait only for pruning, at most once a week, which spares the target and `keep`.
 */
export async function maintain(mirror: Mirror, keep: Oid[]): Promise<void> {
  const { git } = mirror;
  const packs = join(git.dir, "objects/pack");
  const [names, loose] = await Promise.all([namesIn(packs), namesIn(join(git.dir, "objects/17"))]);
  const piledUp =
    names.filter((name) => name.endsWith(".idx")).length > MOST_PACKS || loose.length > MOST_LOOSE_IN_SAMPLE;
  if (!piledUp || underWay.has(mirror)) return;
  underWay.add(mirror);
  try {
    for (const name of names.filter((name) => /^\.?tmp/.test(name))) {
      if (((await ageOf(join(packs, name))) ?? 0) > DAY_MS) await rm(join(packs, name), { force: true });
    }
    const sincePruning = await ageOf(join(git.dir, PRUNED_MARK));
    const due = sincePruning !== undefined && sincePruning > PRUNE_EVERY_MS;
    await (due ? inTurn(mirror, () => prune(mirror, keep)) : mergeSmallPacks(mirror));
    if (due || sincePruning === undefined) await replaceFile(git.dir, PRUNED_MARK, "");
    await git.run(["commit-graph", "write", "--reachable", "--split"], PATIENTLY);
  } finally {
    underWay.delete(mirror);
    mirror.objects.forgetPacks();
  }
}

/** It drops nothing and walks no history, so its cost follows what has arrived since the last time. */
async function mergeSmallPacks({ git }: Mirror): Promise<void> {
  await git.run([...REPACK, "--geometric=2"], PATIENTLY);
}

async function prune({ git, objects }: Mirror, keep: Oid[]): Promise<void> {
  const held = await Promise.all(keep.map((oid) => objects.info(oid)));
  const refs = keep.filter((_, i) => held[i]).map((oid, i) => `${oid} refs/keep/${i}\n`);
  await replaceFile(git.dir, "packed-refs", refs.join(""));
  try {
    // The graph goes first, since git would believe in a pruned commit that it still lists.
    await rm(join(git.dir, "objects/info/commit-graphs"), { recursive: true, force: true });
    await git.run([...REPACK, "--cruft", `--cruft-expiration=${GRACE}`], PATIENTLY);
    await git.run(["prune", `--expire=${GRACE}`], PATIENTLY);
  } finally {
    objects.forgetPacks();
    await rm(join(git.dir, "packed-refs"), { force: true });
  }
}
