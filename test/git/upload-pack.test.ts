import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { advertise, uploadPack, wantsOf } from "../../src/git/upload-pack.ts";
import { mirrored } from "../support/mirrored.ts";
import { GIT_ENV, Repo } from "../support/repo.ts";

async function serve(mirror, wanted) {
  const server = createServer(async (request, response) => {
    const [protocol, body, listing] = [
      request.headers["git-protocol"],
      await buffer(request),
      request.method === "GET",
    ];
    wanted.push(...wantsOf(body));
    response.setHeader("content-type", `application/x-git-upload-pack-${listing ? "advertisement" : "result"}`);
    await pipeline(listing ? advertise(mirror, protocol) : uploadPack(mirror, protocol, body), response).catch(
      () => {},
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}/shop.git`;
}

test.each([0, 2])("protocol %i serves a commit that no ref names, shallow or whole", async (version) => {
  const { dir, mirror, candidate } = await mirrored("path");
  const commit = await candidate();
  const wanted = [];
  const url = await serve(mirror, wanted);
  const clone = new Repo(join(dir, "clone.git"));
  const fetch = (...args) =>
    promisify(execFile)("git", ["-C", clone.dir, "-c", `protocol.version=${version}`, "fetch", url, ...args], {
      env: GIT_ENV,
    });

  await fetch("--depth=1", commit);
  expect(clone.git(["rev-list", "--count", commit])).toBe("1");
  await fetch("--unshallow", commit);
  expect(clone.git(["rev-list", "--count", commit])).toBe("2");
  expect(new Set(wanted)).toEqual(new Set([commit]));
  await expect(fetch("1".repeat(40))).rejects.toThrow("not our ref");
});

test("a garbled request fails its stream and wants nothing", async () => {
  const { mirror } = await mirrored("path");
  const body = Buffer.from(`zzzzwant ${"1".repeat(40)}\n`);
  expect(wantsOf(body)).toEqual([]);
  await expect(buffer(uploadPack(mirror, "version=2", body))).rejects.toMatchObject({ code: "git_failed" });
});
