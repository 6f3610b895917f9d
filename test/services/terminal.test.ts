import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { shellWords } from "../../src/client/wording.ts";
import { detailOf, Shell, settled, shellOf } from "../cli/shell.ts";
import { GATE } from "../support/processes.ts";
import { numbered } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";

const SESSION = "src/auth/session.ts";

/** Runs gate on a real pseudo-terminal, which util-linux's script provides. */
function atTerminal({ cwd, env }, ...args) {
  const line = `exec ${shellWords(process.execPath, GATE, ...args)}`;
  const child = spawn("script", ["--quiet", "--return", "--command", line, "/dev/null"], {
    cwd,
    env: { GATE_PAGER: "cat", NO_COLOR: "1", ...env },
  });
  onTestFinished(() => child.kill());
  let [screen, seen] = ["", 0];
  child.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
  });
  return {
    screen: () => screen,
    exit: once(child, "close").then(([code]) => code),
    async answer(prompt, keys) {
      await vi.waitFor(() => expect(screen.slice(seen)).toContain(prompt), { timeout: 30_000 });
      seen = screen.length;
      child.stdin.write(keys);
    },
  };
}

test("a person makes a key and approves with it, and the passphrase never shows", async () => {
  const world = await createWorld({ landing: "queue" });
  world.setPolicy({ approvals: { maintainers: { approvers: ["@approvers"] } } });
  const lee = shellOf(world, "guest").with({ env: { GATE_KEY: "lee.jwk" } });
  const making = atTerminal(lee, "key", "new", "lee", "--role", "approver", "--home", "home", "--out", "lee.jwk");
  await making.answer("New passphrase", "sesame\r");
  await making.answer("again", "sesame\r");
  expect(await making.exit).toBe(0);

  await world.satisfy(await world.propose({ [SESSION]: "15\n" }, { id: "short" }));
  const declining = atTerminal(lee, "approve", "short");
  await declining.answer("Passphrase", "sesame\r");
  await declining.answer("[y/N]", "\r");
  expect([await declining.exit, (await detailOf(world, "short")).approvals]).toEqual([1, []]);

  const approving = atTerminal(lee, "approve", "short");
  await approving.answer("[y/N]", "y\r");
  await approving.answer("Passphrase", "barley\r");
  await approving.answer("That is not it", "sesame\r");
  expect([await approving.exit, (await settled(world, "short")).state]).toEqual([0, "promoted"]);
  expect(making.screen() + declining.screen() + approving.screen()).not.toMatch(/sesame|barley/);
});

test("a revision that arrives while a person reads is not what they approve", async () => {
  const world = await createWorld({ landing: "queue" });
  await world.propose({ [SESSION]: "15\n" }, { id: "short" });
  const approving = atTerminal(shellOf(world, "maya"), "approve", "short");
  await approving.answer("[y/N]", "y");
  await world.propose({ [SESSION]: "0\n" }, { id: "short" });
  await approving.answer("y", "\r");
  expect([await approving.exit, (await detailOf(world, "short")).approvals]).toEqual([1, []]);
  expect(approving.screen()).toContain("subject_mismatch");
});

test.each([
  ["is missing", "no-such-pager", true],
  ["is left early", "head -n 1", false],
])("when the pager %s, the question is still asked", async (_, GATE_PAGER, printed) => {
  const world = await createWorld({ landing: "queue" });
  await world.propose({ [SESSION]: numbered(19_000) }, { id: "long" });
  const approving = atTerminal(shellOf(world, "maya").with({ env: { GATE_PAGER } }), "approve", "long");
  await approving.answer("[y/N]", "n\r");
  expect(approving.screen().includes("+line 19000")).toBe(printed);
});

test("the inbox steps through what waits", async () => {
  const world = await createWorld({ landing: "queue" });
  for (const id of ["a", "b", "c"]) await world.satisfy(await world.propose({ [`src/auth/${id}.js`]: "\n" }, { id }));
  const inbox = atTerminal(shellOf(world, "maya"), "inbox");
  await inbox.answer("1 of 3", "s\r");
  await inbox.answer("2 of 3", "\r");
  await inbox.answer("[r]eject", "r\r");
  await inbox.answer("Why?", "Not now\r");
  await inbox.answer("3 of 3", "\r");
  await inbox.answer("[a]pprove", "approve\r");
  expect(await inbox.exit).toBe(0);
  const decisions = await Promise.all(
    ["a", "b", "c"].map(async (id) => (await detailOf(world, id)).approvals[0]?.payload),
  );
  expect(decisions).toMatchObject([undefined, { decision: "rejected", comment: "Not now" }, { decision: "approved" }]);
});

test("the demo stays up, the command that it prints works, and Ctrl-C leaves nothing behind", async () => {
  const dir = scratch();
  const shell = new Shell(dir, { env: { TMPDIR: dir } });
  const demo = atTerminal(shell, "demo");
  await demo.answer("The gate stays up", "");
  const [printed] = /^\S.* approve shorter-sessions --url .*\.jwk/m.exec(demo.screen());
  const [, commit] = /--commit (\w+)/.exec((await shell.run("sh", ["-c", printed])).err);
  expect((await shell.run("sh", ["-c", `${printed} --commit ${commit}`])).code).toBe(0);
  await demo.answer("Ctrl-C stops the gate", "\x03");
  expect([await demo.exit, readdirSync(dir)]).toEqual([0, []]);
});
