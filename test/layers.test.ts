import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

/** From the top. A folder imports only from its own layer and those above it. "." is the files directly in src/. */
const LAYERS = [
  [".", "records", "views", "policy", "change", "decide", "findings"],
  ["git", "packs", "journal", "home", "reports", "sandbox", "forge"],
  [
    "ledger",
    "intake",
    "reads",
    "jobs",
    "queue",
    "promoter",
    "audit",
    "doctor",
    "monitoring",
    "notify",
    "publisher",
    "relay",
    "dispatch",
    "client",
    "review",
    "workers",
  ],
  ["api", "cli", "mcp", "web", "drill", "index.ts", "serve.ts"],
];

const FILES = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".ts"));
const sourceOf = (file) => readFileSync(join("src", file), "utf8");

function layerOf(file) {
  const index = (name) => LAYERS.findIndex((layer) => layer.includes(name));
  return file.includes("/") ? index(file.split("/")[0]) : Math.max(index(file), index("."));
}

/** What a file imports. With `atRunTime`, only what it needs before it can load. */
function importsOf(file, { atRunTime = false } = {}) {
  const pattern = atRunTime ? /^(?:import|export) (?!type )[^;]*? from "([^"]+)"/gm : /(?:from |import\()"([^"]+)"/g;
  return [...sourceOf(file).matchAll(pattern)].map(([, name]) =>
    name.startsWith(".") ? join(dirname(file), name) : name,
  );
}

const ours = (names) => names.filter((name) => FILES.includes(name));

test("every folder has a layer, and imports point one way", () => {
  expect(FILES.filter((file) => layerOf(file) < 0)).toEqual([]);
  const upward = FILES.flatMap((file) =>
    ours(importsOf(file))
      .filter((name) => layerOf(name) > layerOf(file))
      .map((name) => `${file} -> ${name}`),
  );
  expect(upward).toEqual([]);
});

test("no file needs itself in order to load", () => {
  const sound = new Set();
  const cycleFrom = (file, trail) => {
    if (sound.has(file)) return [];
    if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file].join(" -> ")];
    const cycles = ours(importsOf(file, { atRunTime: true })).flatMap((name) => cycleFrom(name, [...trail, file]));
    sound.add(file);
    return cycles;
  };
  expect(FILES.flatMap((file) => cycleFrom(file, []))).toEqual([]);
});

test("the top layer does no I/O", () => {
  const isIo = (name) => /^node:(fs|child_process|http|https|net|os)\b/.test(name);
  expect(FILES.filter((file) => layerOf(file) === 0 && importsOf(file).some(isIo))).toEqual([]);
});

test("only src/git starts git, and only the promoter pushes to the target", () => {
  const startsGit = (file) => /(spawn|exec|execFile)(Sync)?\(\s*"git"/.test(sourceOf(file));
  expect(FILES.filter((file) => !file.startsWith("git/") && startsGit(file))).toEqual([]);
  expect(FILES.filter((file) => importsOf(file, { atRunTime: true }).includes("git/push.ts")).map(dirname)).toEqual([
    "promoter",
  ]);
});
