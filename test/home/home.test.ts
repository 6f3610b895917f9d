import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { describeProblem, Home } from "../../src/home/home.ts";
import { LIMITS } from "../../src/limits.ts";
import { keyFile, POLICY } from "../policy/support.ts";
import { scratch } from "../support/scratch.ts";

function homeWith(files = {}) {
  const dir = scratch();
  const at = (file) => join(dir, file);
  const write = (file, value) => {
    fs.mkdirSync(dirname(at(file)), { recursive: true });
    fs.writeFileSync(at(file), typeof value === "string" || Buffer.isBuffer(value) ? value : JSON.stringify(value));
  };
  const all = { "gate.yaml": "id: test\n", "policy/shop.yaml": POLICY, "keys/alex.yaml": keyFile(), ...files };
  for (const [file, value] of Object.entries(all)) write(file, value);
  const home = new Home(dir);
  const told = () => home.current().problems.map(describeProblem).join("\n");
  const names = () => home.current().keyring.identities.map(({ name }) => name);
  const limit = () => home.current().policies.get("shop")?.limits.files;
  return { home, at, write, told, names, limit };
}

const limited = (files) => ({ ...POLICY, limits: { files } });

test("settings have defaults, and a missing or bad gate.yaml is explained", () => {
  expect(homeWith().home.settings).toMatchObject({ id: "test", listen: "127.0.0.1:8470", database: "data/gate.db" });
  expect(() => new Home(scratch())).toThrow(/No gate.yaml/);
  expect(() => homeWith({ "gate.yaml": "id: a\nlisen: x\n" })).toThrow(/gate.yaml:2: lisen.*mean listen/);
  expect(() => homeWith({ "gate.yaml": "id: a\nlisten: 8470\n" })).toThrow(
    /gate.yaml:2: listen: must be a host and a port/,
  );
});

test("edits within one tick of the file clock are each seen", () => {
  const { write, limit } = homeWith();
  for (let files = 100; files < 200; files++) {
    write("policy/shop.yaml", limited(files));
    expect(limit()).toBe(files);
  }
});

describe("once files are old enough to be judged by stat", () => {
  function aged(files) {
    const world = homeWith(files);
    fs.utimesSync(world.at("policy/shop.yaml"), 1000, 1000);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
    world.home.current();
    return world;
  }
  afterEach(() => {
    vi.useRealTimers();
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  });

  test("nothing is read while nothing changes", () => {
    const { home, at } = aged();
    const reads = [vi.spyOn(fs, "readFileSync"), vi.spyOn(fs, "readdirSync")];
    syncBuiltinESMExports();
    const count = () => reads.flatMap((spy) => spy.mock.calls).length;
    home.current();
    expect(count()).toBe(0);
    fs.utimesSync(at("keys/alex.yaml"), 1000, 1000);
    home.current();
    expect(count()).toBe(1);
  });

  test("an edit that keeps the size and the modification time is seen", () => {
    const { at, write, limit } = aged({ "policy/shop.yaml": limited(1) });
    const changedAt = () => fs.statSync(at("policy/shop.yaml")).ctimeMs;
    // A file that is really old was changed in an earlier tick.
    for (const before = changedAt(); changedAt() === before; ) {
      write("policy/shop.yaml", limited(2));
      fs.utimesSync(at("policy/shop.yaml"), 1000, 1000);
    }
    expect(limit()).toBe(2);
  });

  test("a rename over a file is seen", () => {
    const { at, limit } = aged({ "policy/shop.yaml": limited(1), next: limited(2) });
    fs.renameSync(at("next"), at("policy/shop.yaml"));
    expect(limit()).toBe(2);
  });

  test("a symlink swapped as Kubernetes does it is seen", () => {
    const { at, limit, told } = aged({ "policy/..v1/shop.yaml": limited(1), "policy/..v2/shop.yaml": limited(2) });
    fs.symlinkSync("..v1", at("policy/..data"));
    fs.rmSync(at("policy/shop.yaml"));
    fs.symlinkSync("..data/shop.yaml", at("policy/shop.yaml"));
    expect(limit()).toBe(1);
    fs.symlinkSync("..v2", at("policy/..next"));
    fs.renameSync(at("policy/..next"), at("policy/..data"));
    expect([limit(), told()]).toEqual([2, ""]);
  });

  test("a deletion is seen, even of a whole folder", () => {
    const { at, limit, names } = aged();
    fs.rmSync(at("keys"), { recursive: true });
    expect(names()).toEqual([]);
    fs.rmSync(at("policy"), { recursive: true });
    expect(limit()).toBeUndefined();
  });
});

test("what has not changed is the same object as before", () => {
  const { home, write } = homeWith();
  const first = home.current();
  expect(home.current()).toBe(first);

  write("policy/other.yaml", { ...POLICY, target: "refs/heads/release" });
  write("policy/shop.yaml", `# A comment\n${JSON.stringify(POLICY)}`);
  const second = home.current();
  expect([...second.policies.keys()]).toEqual(["other", "shop"]);
  expect(second.policies.get("shop")).toBe(first.policies.get("shop"));
  expect(second.keyring).toBe(first.keyring);

  write("keys/blair.yaml", keyFile());
  expect(home.current().keyring).not.toBe(first.keyring);
  expect(first.keyring.identities).toHaveLength(1);
});

test("a misspelt policy makes its own repository invalid until it is corrected", () => {
  const { home, write, told } = homeWith({ "policy/other.yaml": { ...POLICY, remote: "/srv/other" } });
  write("policy/shop.yaml", { ...POLICY, rulez: [] });
  expect([...home.current().policies.keys(), ...home.current().invalid.keys()]).toEqual(["other", "shop"]);
  expect(told()).toMatch(/^policy\/shop.yaml:1: rulez.*rules/);
  write("policy/shop.yaml", POLICY);
  expect([home.current().policies.size, told()]).toEqual([2, ""]);
});

test("two policies for one ref are both invalid", () => {
  const { home, told } = homeWith({ "policy/shop.old.yaml": { ...POLICY, remote: "file:///srv/git/shop/" } });
  expect([...home.current().invalid.keys()]).toEqual(["shop.old", "shop"]);
  expect(told()).toContain("policy/shop.yaml:1: target: the same remote and target as in policy/shop.old.yaml");
});

test("an identity is left out when its file is invalid, or it shares a key or a login", () => {
  const twin = keyFile();
  const { names, told } = homeWith({
    "keys/a.yaml": twin,
    "keys/b.yaml": { ...twin, roles: ["reviewer"] },
    "keys/c.yaml": keyFile({ logins: ["Octo"] }),
    "keys/d.yaml": keyFile({ logins: ["octo"] }),
    "keys/e.yaml": keyFile({ roles: ["approver"] }),
  });
  expect(names()).toEqual(["alex"]);
  expect(told()).toMatch(/same key as in keys\/b.yaml.*same login as in keys\/d.yaml.*only a human/s);
});

test("backups are ignored, and a file with nearly the right name is reported", () => {
  const backups = ["shop.yaml~", ".shop.yaml.swp", ".#shop.yaml", "#shop.yaml#", "shop.yaml.bak", "README.md"];
  const { home, write, told, names } = homeWith(Object.fromEntries(backups.map((name) => [`policy/${name}`, "?"])));
  expect(told()).toBe("");

  write("policy/shop copy.yaml", POLICY);
  expect(told()).toMatch(/^policy\/shop copy.yaml: the file's name is not valid/);
  write("policy/shop.yml", POLICY);
  write("keys/alex.yml", keyFile());
  expect(told()).toContain("keys/alex.yml: only .yaml files are read");
  expect([home.current().policies.size, names()]).toEqual([0, []]);
});

test.each([
  ["a broken link", /ENOENT/, (path) => fs.symlinkSync("nowhere", path)],
  ["a loop of links", /ELOOP/, (path) => fs.symlinkSync("shop.yaml", path)],
  ["a folder", /not a plain file/, (path) => fs.mkdirSync(path)],
  ["Latin-1", /not UTF-8/, (path) => fs.writeFileSync(path, "# é", "latin1")],
  ["too large", /larger than 4 MiB/, (path) => fs.writeFileSync(path, Buffer.alloc(LIMITS.configFileBytes + 1))],
])("a policy that is %s is a problem, not an exception", (_, message, make) => {
  const { home, at, told } = homeWith();
  home.current();
  fs.rmSync(at("policy/shop.yaml"));
  make(at("policy/shop.yaml"));
  expect(told()).toMatch(message);
  expect(home.current().invalid.has("shop")).toBe(true);
  expect(home.current()).toBe(home.current());
});

test("while the folder cannot be listed its policies are invalid, not forgotten", () => {
  const { home, at, write, told } = homeWith();
  home.current();
  fs.renameSync(at("policy"), at("aside"));
  write("policy", "not a folder");
  expect(told()).toMatch(/^policy: cannot be read \(ENOTDIR\).*$/);
  expect([...home.current().invalid.keys()]).toEqual(["shop"]);
  fs.rmSync(at("policy"));
  fs.renameSync(at("aside"), at("policy"));
  expect([home.current().policies.has("shop"), told()]).toEqual([true, ""]);
});
