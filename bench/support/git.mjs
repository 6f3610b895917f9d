import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer, text } from "node:stream/consumers";

const ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

export async function git(dir, args, input = "") {
  const child = spawn("git", ["--git-dir", dir, ...args], { env: ENV });
  child.stdin.on("error", () => {}).end(input);
  const [output, complaint, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  if (code !== 0) throw new Error(`git ${args[0]}: ${complaint}`);
  return output.trim();
}

let clock = 1_700_000_000;

/** Writes `{ ref, from?, files }` commits in one go, and returns their ids. */
export async function commitAll(dir, commits) {
  const stream = commits.map(({ ref, from, files }, i) => {
    const edits = Object.entries(files).map(
      ([path, content]) => `M 100644 inline ${path}\ndata ${content.length}\n${content}\n`,
    );
    const head = `commit ${ref}\nmark :${i + 1}\ncommitter Bench <bench@example.invalid> ${clock++} +0000\ndata 0\n`;
    return `${head}${from ? `from ${from}\n` : ""}${edits.join("")}\nget-mark :${i + 1}\n`;
  });
  return (await git(dir, ["fast-import", "--quiet", "--force"], stream.join(""))).split("\n");
}

/** Where file `i` lies in each shape of tree. */
export const LAYOUTS = {
  folders: (i) => `pkg${i % 200}/file${i}.txt`,
  flat: (i) => `all/file${i}.txt`,
  deep: (i) =>
    `${Array.from({ length: 30 }, (_, depth) => `d${(i >> Math.min(depth, 4)) % 2}`).join("/")}/file${i}.txt`,
};

export async function makeHistory(dir, { commits = 3, files = 2000, layout = "folders", refs = 0 }) {
  await git(dir, ["init", "--quiet", "--bare", "--initial-branch=main"]);
  const each = Math.ceil(files / commits);
  const filesOf = (n) =>
    Object.fromEntries(
      Array.from({ length: each }, (_, k) => [LAYOUTS[layout]((n * each + k) % files), `${n} ${k}\n`.repeat(9)]),
    );
  const tip = (
    await commitAll(
      dir,
      Array.from({ length: commits }, (_, n) => ({ ref: "refs/heads/main", files: filesOf(n) })),
    )
  ).at(-1);
  await git(
    dir,
    ["update-ref", "--stdin"],
    Array.from({ length: refs }, (_, i) => `create refs/heads/old/${i} ${tip}\n`).join(""),
  );
  await git(dir, ["gc", "--quiet"]);
  return tip;
}

/** The baseline forge: git's own HTTP backend over `root`, with no hooks, database or sign-in. */
export async function servePlainGit(root) {
  const server = createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url, "http://localhost");
    const { "content-type": type, "content-encoding": encoding, "git-protocol": protocol } = request.headers;
    const cgi = {
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: type,
      HTTP_CONTENT_ENCODING: encoding,
    };
    const env = {
      ...ENV,
      ...cgi,
      GIT_PROTOCOL: protocol,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "bench",
    };
    const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
    request.pipe(backend.stdin.on("error", () => {}));
    const output = await buffer(backend.stdout);
    const end = output.indexOf("\r\n\r\n");
    const headers = new Map(
      output
        .toString("latin1", 0, end)
        .split("\r\n")
        .map((line) => line.split(": ")),
    );
    response.writeHead(Number.parseInt(headers.get("Status") ?? "200", 10), [...headers]).end(output.subarray(end + 4));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}
