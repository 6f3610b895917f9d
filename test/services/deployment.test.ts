import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, chownSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startPostgres } from "../support/postgres.ts";
import { eventually, freePort, spawnGate } from "../support/processes.ts";
import { hasLogged, serveOnly } from "../support/replicas.ts";
import { createWorld, REPOSITORY } from "../support/world.ts";

const cluster = await startPostgres();
afterAll(cluster.remove);

const SHARED_GROUP = 10003;

function composed() {
  const env = { PATH: process.env.PATH, GATE_HOME: "/srv/gate" };
  const { stdout, stderr, error } = spawnSync("docker-compose", ["config", "--format", "json"], {
    env,
    encoding: "utf8",
  });
  if (error) throw new Error("docker-compose is not installed. It is on conda-forge, and needs no engine for this.");
  expect(stderr).toBe("");
  return JSON.parse(stdout).services;
}

test("each service has its own account and health check, and mounts only what is its own", () => {
  const { postgres, api, promoter } = composed();
  expect([postgres, api, promoter].map(({ user, healthcheck }) => [user, healthcheck.test.length > 1])).toEqual([
    ["postgres", true],
    ["10001:10001", true],
    ["10002:10002", true],
  ]);
  const binds = ({ volumes }) =>
    volumes
      .filter(({ type }) => type === "bind")
      .map(({ source, read_only }) => `${source.slice("/srv/gate/".length)} ${read_only ? "ro" : "rw"}`);
  const common = ["gate.yaml ro", "gate-keys.json ro", "policy ro", "keys ro"];
  expect([binds(api), binds(promoter)]).toEqual([
    [...common, "secrets/api ro"],
    [...common, "secrets/promoter rw"],
  ]);
  expect([api.ports.map(({ host_ip }) => host_ip), promoter.ports]).toEqual([["127.0.0.1"], undefined]);
});

/** Gives each side its secrets and its folder of data, and leaves the rest of the home for both to read. */
function divide(world, accounts) {
  execFileSync("chmod", ["-R", "a+rX", world.dir]);
  for (const [side, { uid }] of Object.entries(accounts)) {
    const own = ["secrets", "data"].map((folder) => join(world.home, folder, side));
    mkdirSync(own[1]);
    execFileSync("chown", ["-R", `${uid}:${uid}`, ...own]);
    execFileSync("chmod", ["-R", "go=", ...own]);
  }
}

const DATABASES = {
  async PostgreSQL(world) {
    const file = join(world.dir, "password");
    writeFileSync(file, `${cluster.password}\n`);
    const url = (await cluster.createDatabase()).replace(`:${cluster.password}`, "");
    return { env: { GATE_DATABASE: url, GATE_DATABASE_PASSWORD_FILE: file } };
  },
  async SQLite(world) {
    const shared = join(world.home, "data/shared");
    mkdirSync(shared);
    chownSync(shared, 0, SHARED_GROUP);
    chmodSync(shared, 0o2770);
    return { env: { GATE_DATABASE: "data/shared/gate.db" }, gid: SHARED_GROUP };
  },
};

test.each(Object.keys(DATABASES))("the compose file's commands run a gate as two accounts, on %s", async (name) => {
  if (process.getuid() !== 0) throw new Error("This test switches accounts, so it must run as root.");
  const services = composed();
  const world = await createWorld({}, { http: { readToken: "r3ad", pushToken: "pu5h" }, start: false });
  world.write(`secrets/api/${REPOSITORY}.token`, "r3ad");
  world.write(`secrets/promoter/${REPOSITORY}.token`, "pu5h");
  const accountOf = (side) => {
    const [uid, gid] = services[side].user.split(":").map(Number);
    return { uid, gid, cwd: world.home };
  };
  divide(world, { api: accountOf("api"), promoter: accountOf("promoter") });
  const { env, ...group } = await DATABASES[name](world);
  const address = `127.0.0.1:${await freePort()}`;
  const here = (words) => words.map((word) => word.replace(/[\d.]+:8470/, address));
  const may = (side, program, ...args) => spawnSync(program, args, { ...accountOf(side), ...group }).status === 0;
  const isHealthy = (side) => {
    const [form, ...words] = here(services[side].healthcheck.test);
    return form === "CMD" ? may(side, ...words) : may(side, "sh", "-c", ...words);
  };

  const gates = {};
  for (const side of ["api", "promoter"]) {
    expect(isHealthy(side)).toBe(false);
    gates[side] = spawnGate(here(services[side].command), { ...accountOf(side), ...group, env });
    await eventually(
      () => isHealthy(side),
      () => gates[side].output.stderr,
    );
  }
  world.url = `http://${address}`;
  await world.lands(await world.ready());

  const mirror = `data/promoter/1/${REPOSITORY}.git`;
  const secrets = ["gate.jwk", `${REPOSITORY}.token`, "witness.json"].map((file) => `secrets/promoter/${file}`);
  const guarded = [mirror, "data", "policy", `policy/${REPOSITORY}.yaml`, "keys", "keys/ada.yaml", "gate.yaml", "."];
  expect(secrets.filter((file) => may("promoter", "test", "-r", file))).toEqual(secrets);
  expect(secrets.filter((file) => may("api", "test", "-r", file))).toEqual([]);
  expect(guarded.filter((path) => may("promoter", "test", "-w", path))).toEqual([mirror]);
  expect(guarded.filter((path) => may("api", "test", "-w", path))).toEqual([]);

  expect(await gates.promoter.kill("SIGTERM")).toMatchObject({ code: 0 });
  utimesSync(join(world.home, "data/promoter/1.alive"), 0, Date.now() / 1000 - 20);
  expect(isHealthy("promoter")).toBe(false);
});

test("with tls in gate.yaml the API speaks HTTPS, and a key that is not one is refused", async () => {
  const world = await createWorld(
    {},
    { settings: { tls: { cert: "cert.pem", key: "secrets/api/tls.key" } }, start: false },
  );
  const [cert, key] = [join(world.home, "cert.pem"), join(world.home, "secrets/api/tls.key")];
  const flags = "req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" ");
  execFileSync("openssl", [...flags, "-keyout", key, "-out", cert], { stdio: "pipe" });
  const gate = serveOnly("api", world.home);
  world.url = (await hasLogged(gate, "serving")).url;

  expect(world.url).toMatch(/^https:/);
  expect(await world.gate(["list"], { as: "maya", env: { NODE_EXTRA_CA_CERTS: cert } })).toMatchObject({ code: 0 });
  expect(await world.gate(["list"], { as: "maya" })).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("certificate"),
  });
  expect(await gate.kill("SIGTERM")).toMatchObject({ code: 0 });

  writeFileSync(key, readFileSync(cert));
  expect(await serveOnly("api", world.home).done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("error[config_invalid]: Cannot serve with cert.pem"),
  });
});
