import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Home } from "../../src/home/home.ts";
import { initHome } from "../../src/home/init.ts";
import { starterPolicy } from "../../src/home/init-policy.ts";
import { decryptKey, readPrivateKey } from "../../src/home/private-key.ts";
import { nowInSeconds } from "../../src/records/envelope.ts";
import { scratch } from "../support/scratch.ts";
import { Shell } from "./shell.ts";

const REMOTE = "https://forge.example/acme/shop.git";

const modeOf = (path) => statSync(path).mode & 0o777;

function withHome() {
  const shell = new Shell(scratch(), { env: { GATE_HOME: "gate" } });
  const home = join(shell.dir, "gate");
  initHome(home, "acme", starterPolicy({ remote: REMOTE }));
  return { shell, config: () => new Home(home).current(), read: (file) => readFileSync(join(home, file), "utf8") };
}

test("init and key new are all it takes to make a home that passes its check", async () => {
  const shell = new Shell(scratch());
  expect(await shell.sees("init", "--home", "gate", "--id", "acme", "--remote", REMOTE)).toMatchInlineSnapshot(`
    "
    Made the gate acme in gate
    It protects refs/heads/main of shop, by the policy in gate/policy/shop.yaml
    If the branch has another name, such as master, correct target there.

    Give the gate its credentials:
      one that can only read in gate/secrets/api/shop.token
      one that can push in gate/secrets/promoter/shop.token

    Enrol those who take part, then start the gate:
      gate key new alex --role builder --home gate
      gate key new review-bot --role reviewer --home gate
      gate key new ci --role runner --home gate
      gate key new dana --role approver,operator --home gate
      gate serve --home gate
    (exit 0)
    "
  `);
  expect(await shell.sees("key", "new", "alex", "--role", "builder", "--home", "gate")).toMatchInlineSnapshot(`
    "
    The private key of alex is ~/.config/promotion-gate/acme/alex.jwk
    It is enrolled in ~/gate/keys/alex.yaml
    It takes part in shop, and proposes from branches below refs/heads/agents/alex/

    To act as alex:
      export GATE_URL=http://127.0.0.1:8470 GATE_KEY=~/.config/promotion-gate/acme/alex.jwk
    (exit 0)
    "
  `);
  for (const role of ["reviewer", "runner", "approver", "releaser"]) {
    await shell.gate("key", "new", `the-${role}`, "--role", role, "--home", "gate", "--no-passphrase");
  }
  expect(await shell.sees("policy", "check", "--home", "gate")).toMatchInlineSnapshot(`
    "
    1 policy file and 5 valid key files: 0 errors, 0 warnings.
    To try the patterns of shop on real paths, name a clone with --repo DIR
    (exit 0)
    "
  `);

  const modes = ["gate/secrets/api", "gate/secrets/promoter", ".config/promotion-gate/acme/alex.jwk"];
  expect(modes.map((path) => modeOf(join(shell.dir, path)))).toEqual([0o700, 0o700, 0o600]);
  const home = shell.with({ cwd: join(shell.dir, "gate") });
  home.git("init");
  expect(home.git("status", "--porcelain")).not.toMatch(/secrets|data/);
});

test("init replaces nothing, and writes nothing when it refuses", async () => {
  const { shell, read } = withHome();
  const keys = read("gate-keys.json");
  expect(await shell.sees("init", "--id", "other")).toMatchInlineSnapshot(`
    "
    error[bad_input]: gate/gate.yaml exists already.
    hint: Nothing was changed. Give another --home
    (exit 1)
    "
  `);
  expect(read("gate-keys.json")).toBe(keys);
  expect(
    await shell.sees("init", "--home", "new", "--remote", "https://me:secret@forge.example/a.git"),
  ).toMatchInlineSnapshot(`
    "
    error[bad_input]: The remote's address holds a credential, and a policy is no secret.
    hint: Give the address without it. A token goes in secrets/, in a file that gate init will name.
    (exit 1)
    "
  `);
  expect(existsSync(join(shell.dir, "new"))).toBe(false);
});

test("a person's key is encrypted unless they say otherwise", async () => {
  const { shell, config } = withHome();
  expect(await shell.sees("key", "new", "dana", "--role", "approver")).toMatchInlineSnapshot(`
    "
    error[usage]: A person's key is encrypted, and there is no terminal on which to ask for a passphrase.
    hint: Run this in a terminal, give --passphrase-file FILE, or give --no-passphrase to leave the key open to whatever runs as you.
    (exit 2)
    "
  `);
  expect(config().keyring.get("dana")).toBeUndefined();

  shell.write("pass", "\ufeffcafe\u0301 au lait\r\n");
  const { file } = await shell.json("key", "new", "dana", "--role", "approver,operator", "--passphrase-file", "pass");
  const stored = await readPrivateKey(file);
  const opened = decryptKey(stored, "caf\u00e9 au lait");
  expect(readFileSync(file, "utf8")).not.toContain(opened.d);
  expect(() => decryptKey(stored, "tea")).toThrow("That passphrase does not open the key.");
  expect(config().keyring.get("dana")).toMatchObject({ kind: "human", keys: [{ jwk: { x: opened.x } }] });
});

test("no key is overwritten, made for an impossible identity, or put in a repository unasked", async () => {
  const { shell, config } = withHome();
  const taken = shell.write("taken.jwk", "precious");
  expect((await shell.gate("key", "new", "alex", "--role", "builder", "--out", taken)).code).toBe(1);
  expect(readFileSync(taken, "utf8")).toBe("precious");
  expect(await shell.sees("key", "new", "bot", "--role", "approver", "--kind", "agent")).toMatchInlineSnapshot(`
    "
    error[usage]: roles: only a human may be an approver. Give this identity another role, such as reviewer.
    hint: No key was made. For the options, run: gate key new --help
    (exit 2)
    "
  `);
  expect((await shell.gate("key", "new", "../bot", "--role", "builder")).code).toBe(2);
  shell.git("init");
  expect(await shell.sees("key", "new", "alex", "--role", "builder")).toMatchInlineSnapshot(`
    "
    error[bad_input]: ~/.config/promotion-gate/acme/alex.jwk would be inside the repository ~
    hint: Choose a private place with --out FILE
    (exit 1)
    "
  `);
  expect(config().keyring.identities).toEqual([]);
  expect(config().policies.get("shop").builders).toEqual({});
});

test("among several repositories, a builder gets a lane only where the operator says", async () => {
  const { shell, config, read } = withHome();
  const asJson = { ...config().policies.get("shop"), remote: "https://forge.example/acme/blog.git" };
  shell.write("gate/policy/blog.yaml", JSON.stringify(asJson));
  expect((await shell.gate("key", "new", "alex", "--role", "builder")).out).toContain("No policy names it yet.");
  await shell.gate("key", "new", "blair", "--role", "builder", "--repository", "blog");
  expect(config().policies.get("shop").builders).toEqual({});
  expect(JSON.parse(read("policy/blog.yaml")).builders).toEqual({ blair: { refs: "refs/heads/agents/blair/" } });
});

test("rotating and revoking keep a key file as its owner wrote it", async () => {
  const { shell, config, read } = withHome();
  const first = await shell.json("key", "new", "ci", "--role", "runner");
  const written = `# Ask Lee before you touch this.\nowner: 007 # really\n${read("keys/ci.yaml")}`.replaceAll(
    "\n",
    "\r\n",
  );
  shell.write("gate/keys/ci.yaml", `\ufeff${written}`);

  const second = await shell.json("key", "rotate", "ci");
  expect(second.file).not.toBe(first.file);
  expect(await shell.sees("key", "revoke", "ci", "--kid", first.kid)).toMatchInlineSnapshot(`
    "
    Revoked 1 key of ci in keys/ci.yaml
    Nothing signed with a revoked key permits anything any more. Its objections and failures still stand.
    To give ci a new key, run: gate key rotate ci --home gate
    (exit 0)
    "
  `);
  expect(read("keys/ci.yaml").slice(0, written.length)).toBe(written);
  const [old, now] = config().keyring.get("ci").keys;
  expect(old.expires).toBeLessThanOrEqual(nowInSeconds());
  expect([old.revoked, now]).toEqual([true, { kid: second.kid, jwk: second.jwk, revoked: false }]);
});
