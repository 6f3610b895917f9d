import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { remoteOf } from "../../src/home/credentials.ts";
import { mirrored } from "../support/mirrored.ts";

function newKey(file) {
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", file]);
  return readFileSync(`${file}.pub`, "utf8");
}

/** Each connection to a loopback port is handed to an sshd of its own. */
async function overSsh() {
  const world = await mirrored("path");
  const { dir, repo, remote } = world;
  const home = join(dir, "the gate's 100% home");
  const stem = join(home, "secrets/promoter/shop");
  mkdirSync(join(stem, ".."), { recursive: true });
  writeFileSync(join(dir, "authorized"), newKey(`${stem}.ssh-key`));
  const hostKey = newKey(join(dir, "host"));
  const settings = [`AuthorizedKeysFile=${join(dir, "authorized")}`, "StrictModes=no", "PasswordAuthentication=no"];
  const args = ["-i", "-f", "/dev/null", "-h", join(dir, "host"), ...settings.map((setting) => `-o${setting}`)];
  if (userInfo().uid === 0) mkdirSync("/run/sshd", { recursive: true }); // As root, sshd needs this folder.
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    spawn("/usr/sbin/sshd", args, { stdio: [socket, socket, "ignore"] });
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address();
  const pin = (key) => writeFileSync(`${stem}.known_hosts`, `[127.0.0.1]:${port} ${key}`);
  pin(hostKey);
  Object.assign(
    remote,
    remoteOf(home, "promoter", "shop", `ssh://${userInfo().username}@127.0.0.1:${port}${repo.dir}`),
  );
  return { ...world, pin, keyFile: `${stem}.ssh-key` };
}

test("a change is fetched and pushed with the key, and not to a host with another key than the pinned one", async () => {
  const { dir, repo, pin, fetch, push, candidate } = await overSsh();
  const to = await candidate();
  expect([await push(to), repo.tip()]).toEqual([{ outcome: "moved" }, to]);

  pin(newKey(join(dir, "other")));

  await expect(fetch()).rejects.toMatchObject({ remedy: expect.stringContaining(".known_hosts") });
  expect(await push(to)).toMatchObject({ outcome: "refused" });
});

test("a key that the host does not know is refused", async () => {
  const { dir, keyFile, fetch } = await overSsh();
  newKey(join(dir, "other"));
  for (const ending of ["", ".pub"]) copyFileSync(join(dir, `other${ending}`), keyFile + ending);
  await expect(fetch()).rejects.toThrow("Permission denied (publickey");
});
