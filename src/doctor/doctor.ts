import { join } from "node:path";
import type { GateClient } from "../client/client.ts";
import { GateError } from "../errors.ts";
import { addressOf } from "../forge/address.ts";
import { openMirror } from "../git/mirror.ts";
import { describeProblem, Home } from "../home/home.ts";
import { readPrivateKey } from "../home/private-key.ts";
import { PublishedKeys } from "../intake/issuers.ts";
import type { Identity } from "../policy/identity.ts";
import { lint } from "../policy/lint.ts";
import type { Issuer } from "../policy/oidc.ts";
import type { Policy } from "../policy/schema.ts";
import { nowInSeconds } from "../records/envelope.ts";
import { thumbprint } from "../records/signer.ts";
import { withScratch } from "../sandbox/scratch.ts";
import { plural, some } from "../text.ts";
import { checkHomeModes, checkKeyFile, checkSecretsApart, isClosed } from "./files.ts";
import { examine, type Finding, failed, ok, unknown, type Verdict } from "./finding.ts";
import { checkClock, checkGit, checkSandbox } from "./machine.ts";
import type { Rules } from "./protection.ts";
import { checkPromoterApart, checkReach, checkReachAs, isBuildingAgent } from "./reach.ts";
import { examineRepository } from "./repository.ts";

export interface Visit {
  home?: string;
  /** Reaches the gate with `keyFile`, or as anyone if there is none. */
  connect?: () => Promise<GateClient>;
  keyFile?: string;
  /** An operator's own token, with which the forge shows who may bypass its rules. */
  adminToken?: string;
}

export interface Diagnosis {
  findings: Finding[];
  rules: ({ repository: string } & Rules)[];
}

type Caller = Pick<Identity, "name" | "kind" | "roles">;

/** Opens something that later checks need. Its failure is a finding, and they go without it. */
async function opening<T>(
  check: string,
  open: () => Promise<T> | T,
  describe: (opened: T) => Promise<string> | string,
): Promise<[Finding, T | undefined]> {
  let opened: T | undefined;
  const look = async (): Promise<Verdict> => {
    const candidate = await open();
    const detail = await describe(candidate);
    opened = candidate;
    return ok(detail);
  };
  return [await examine(check, look, failed), opened];
}

async function examineGate({ connect, keyFile }: Visit): Promise<{ findings: Finding[]; url?: URL; caller?: Caller }> {
  const findings = keyFile ? [await examine("key file", () => checkKeyFile(keyFile), failed)] : [];
  if (!connect) return { findings };
  const [gate, client] = await opening(
    "gate",
    connect,
    async (c) => `${c.url.origin} is the gate ${(await c.gate()).id}.`,
  );
  if (!client || !keyFile) return { findings: [...findings, gate], url: client?.url };
  const [identity, caller] = await opening(
    "identity",
    () => client.me(),
    ({ name, roles }) => `The gate knows this key as ${name}: ${roles.join(", ")}.`,
  );
  return { findings: [...findings, gate, identity], url: client.url, caller };
}

async function openHome(dir: string): Promise<[Finding, Home | undefined]> {
  if (!isClosed(join(dir, "gate.yaml")))
    return opening(
      "home",
      () => new Home(dir),
      ({ settings }) => `${dir} is the home of ${settings.id}.`,
    );
  return [
    { check: "home", ...unknown(`This account cannot read ${dir}.`, "Run gate doctor as its owner.") },
    undefined,
  ];
}

function checkConfiguration(home: Home): Verdict {
  const { policies, keyring, problems } = home.current();
  const faults = [
    ...problems.map(describeProblem),
    ...[...policies].flatMap(([name, policy]) =>
      lint(policy, keyring, undefined, nowInSeconds()).errors.map(({ message }) => `policy/${name}.yaml: ${message}`),
    ),
  ];
  if (faults.length > 0)
    return failed(`${plural(faults.length, "error")}. The first: ${faults[0]}`, "Run: gate policy check");
  return policies.size > 0
    ? ok("The policies and key files are valid.")
    : failed("There is no policy.", "Write one in policy/");
}

async function checkIssuer(name: string, issuer: Issuer): Promise<Verdict> {
  const { length } = await new PublishedKeys(issuer).fetch();
  const detail = `The issuer of ${name} publishes ${plural(length, "key")}.`;
  return length > 0 ? ok(detail) : failed(detail, `Correct oidc.keys_url in keys/${name}.yaml`);
}

/** The token is one forge's, and nothing says which. Sent to another, it would be that forge's to use. */
function assertOneForge(policies: Policy[]): void {
  const apis = new Set(policies.flatMap(({ remote, forge }) => (forge ? addressOf(remote, forge).api : [])));
  if (apis.size <= 1) return;
  const remedy = "Leave out --admin-token, and read the rules on each forge.";
  throw new GateError(
    "usage",
    `The policies name several forges (${some(apis)}), so the token was sent to none.`,
    remedy,
  );
}

async function examineHome(home: Home, adminToken: string | undefined): Promise<Diagnosis> {
  const { policies, keyring } = home.current();
  if (adminToken) assertOneForge([...policies.values()]);
  const findings = [
    await examine("configuration", () => checkConfiguration(home)),
    await examine("file modes", () => checkHomeModes(home.dir)),
    await examine("promoter's secrets", () => checkSecretsApart(home.dir)),
    await examine("promoter's account", () => checkPromoterApart(home.dir)),
  ];
  for (const { name, oidc } of keyring.identities)
    if (oidc) findings.push(await examine("issuer", () => checkIssuer(name, oidc), failed));

  const rules: Diagnosis["rules"] = [];
  // The gate's own mirrors each belong to a running process.
  await withScratch(async (dir) => {
    const mirror = await openMirror(dir);
    for (const [repository, policy] of policies) {
      const found = await examineRepository({ home: home.dir, repository, policy, git: mirror.git }, adminToken);
      findings.push(...found.findings);
      if (found.rules) rules.push({ repository, ...found.rules });
    }
    mirror.close();
  });
  return { findings, rules };
}

/** Against the gate, and each server that holds a repository. */
async function examineClock(gate: URL | undefined, home: Home | undefined): Promise<Finding[]> {
  const remotes = [...(home?.current().policies.values() ?? [])].map(({ remote }) => remote);
  const urls = [gate?.href ?? "", ...remotes].filter((url) => /^https?:/.test(url) && URL.canParse(url));
  const origins = [...new Set(urls.map((url) => new URL(url).origin))];
  if (origins.length > 0) return Promise.all(origins.map((origin) => examine("clock", () => checkClock(origin))));
  return [{ check: "clock", ...unknown("There is no server to compare with.", "Give the --url of a running gate.") }];
}

async function holderOf(keyFile: string | undefined, home: Home | undefined): Promise<Caller | undefined> {
  const key = keyFile && (await readPrivateKey(keyFile).catch(() => undefined));
  return key ? home?.current().keyring.byKid(thumbprint(key))?.identity : undefined;
}

/** Looks at whatever it is given, and changes nothing. One check's trouble never keeps another from running. */
export async function diagnose(visit: Visit): Promise<Diagnosis> {
  const { home: dir, keyFile, adminToken } = visit;
  const gate = await examineGate(visit);
  const [opened, home] = dir ? await openHome(dir) : [];
  const caller = gate.caller ?? (await holderOf(keyFile, home));

  const findings = [await examine("git", checkGit, failed)];
  const mayRunWorkers = dir || !caller || caller.roles.some((role) => role === "runner" || role === "reviewer");
  if (mayRunWorkers) findings.push(await examine("sandbox", checkSandbox, failed));
  findings.push(...(await examineClock(gate.url, home)), ...gate.findings, ...(opened ? [opened] : []));
  if (dir && caller && isBuildingAgent(caller))
    findings.push(await examine("agents' reach", () => checkReachAs(caller.name, dir)));
  else if (home) findings.push(await examine("agents' reach", () => checkReach(home)));
  const inHome = home && (await examineHome(home, adminToken));
  return { findings: [...findings, ...(inHome?.findings ?? [])], rules: inHome?.rules ?? [] };
}
