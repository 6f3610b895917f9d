// Times `gate audit verify` over an export of single-change promotions, each with its own pack and five signatures.
// The commits and packs are git's own. The journal is written directly, since a gate would take minutes to fill it.
//
//   npm run build && node bench/verify.mjs [promotions] [files in each of 20 folders] [folder to keep it in]
import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Folder } from "../dist/audit/folder.js";
import { fingerprintOf } from "../dist/change/fingerprint.js";
import { measuresOf } from "../dist/change/measures.js";
import { sha256 } from "../dist/digest.js";
import { readChange } from "../dist/git/changes.js";
import { openMirror } from "../dist/git/mirror.js";
import { packOf } from "../dist/git/pack.js";
import { GENESIS, seal } from "../dist/journal/entries.js";
import { policyDigest } from "../dist/policy/digest.js";
import { identitySchema } from "../dist/policy/identity.js";
import { Keyring } from "../dist/policy/keyring.js";
import { policySchema } from "../dist/policy/schema.js";
import { idOf } from "../dist/records/envelope.js";
import { generateKey, publicPart, signerOf } from "../dist/records/signer.js";

const [promotions = 10_000, width = 50] = process.argv.slice(2, 4).map(Number);
if (![promotions, width].every((number) => Number.isInteger(number) && number > 0)) {
  console.error("usage: node bench/verify.mjs [promotions] [files in each folder] [folder to keep it in]");
  process.exit(2);
}
const dir = process.argv[4] ?? mkdtempSync(join(tmpdir(), "gate-bench-"));
const [folder, trust] = [new Folder(join(dir, "export")), join(dir, "trust.json")];
const [GATE, FOLDERS] = ["bench", 20];
const about = { repository: "shop", target_ref: "refs/heads/main" };

function makeHistory(gitDir) {
  const file = (i, text) =>
    `M 100644 inline src/part-${i % FOLDERS}/file-${Math.floor(i / FOLDERS) % width}.ts\ndata <<.\n${text}\n.\n`;
  const commit = (i, files) =>
    `commit refs/heads/main\ncommitter B <b@example.invalid> ${i} +0000\ndata <<.\nChange ${i}\n.\n${files}\n`;
  const first = commit(0, Array.from({ length: FOLDERS * width }, (_, i) => file(i, `file ${i}`)).join(""));
  const input = first + Array.from({ length: promotions }, (_, i) => commit(i + 1, file(i * 7, `edit ${i}`))).join("");
  const git = (args, more) => execFileSync("git", ["--git-dir", gitDir, ...args], { maxBuffer: Infinity, ...more });
  git(["fast-import", "--quiet"], { input });
  return git(["rev-list", "--reverse", "main"]).toString().trim().split("\n");
}

async function makeExport() {
  const roles = { ada: "builder", rita: "reviewer", ci: "runner" };
  const keys = Object.fromEntries(["api", "promoter", ...Object.keys(roles)].map((name) => [name, generateKey()]));
  const signers = Object.fromEntries(
    await Promise.all(Object.entries(keys).map(async ([name, key]) => [name, await signerOf(key)])),
  );
  const keyring = new Keyring(
    Object.entries(roles).map(([name, role]) => ({
      name,
      ...identitySchema.parse({ kind: "agent", roles: [role], keys: [{ jwk: publicPart(keys[name]) }] }),
    })),
  );
  const policy = policySchema.parse({
    version: 1,
    remote: "/srv/shop.git",
    target: about.target_ref,
    builders: { ada: { refs: "refs/heads/agents/ada/" } },
    checks: { unit: { runners: ["ci"] } },
    reviews: { correctness: { reviewers: ["rita"] } },
    approvals: { maintainers: { approvers: ["maya"] } },
    require: ["unit", "correctness"],
    sensitive: { require: ["maintainers"] },
  });

  let head = GENESIS;
  const append = (draft) => {
    const sealed = seal(head, draft, new Date());
    appendFileSync(folder.journal, `${sealed.line}\n`);
    head = sealed.head;
  };
  const post = async (signer, kind, fields, notes) => {
    const jws = await signers[signer].sign(kind, GATE, fields);
    append({ kind, signer: signer in roles ? signer : undefined, jws, ...notes });
    return idOf(jws);
  };

  const mirror = await openMirror(join(dir, "shop.git"));
  const commits = makeHistory(mirror.git.dir);
  const { repository } = about;
  mkdirSync(folder.packs, { recursive: true });
  for (const by of ["api", "promoter"]) {
    append({ kind: "keys", by, digest: keyring.digest, identities: keyring.identities });
    append({ kind: "policy", by, repository, digest: policyDigest(policy), policy });
  }
  await post("promoter", "move", { ...about, move: "adopted", from: null, to: commits[0], freezes: false });
  for (let i = 0; i < promotions; i++) {
    const [from, to, request_id] = [commits[i], commits[i + 1], `change-${i}`];
    const { change, objects } = await readChange(mirror, from, to);
    const pack = await packOf(mirror, objects);
    writeFileSync(folder.packFile(sha256(pack)), pack);
    const subject = { ...about, request_id, base_commit: from, candidate_commit: to };
    const notes = {
      builder: "ada",
      change,
      fingerprint: fingerprintOf(change.files),
      sighting: { source: to, position: { base: "tip" } },
    };
    const records = [
      await post(
        "ada",
        "proposal",
        { ...subject, source_ref: `refs/heads/agents/ada/${i}`, title: `Change ${i}` },
        notes,
      ),
      await post("ci", "evidence", { repository, commit: to, check: "unit", result: "passed" }),
      await post("rita", "verdict", { ...subject, review: "correctness", verdict: "approved", findings: [] }),
    ];
    const landed = { request_id, candidate_commit: to, commit: to };
    const conditions = [
      { name: "unit", status: "passed", kind: "check", by: ["ci"] },
      { name: "correctness", status: "passed", kind: "review", by: ["rita"] },
    ];
    const changes = [
      { ...landed, proposal: records[0], records, conditions, measures: measuresOf(change), changed_lines: [] },
    ];
    const digests = { policy: policyDigest(policy), keys: keyring.digest, pack: sha256(pack) };
    const intent = await post("promoter", "intent", {
      ...about,
      from,
      to,
      landing: "fast-forward",
      changes,
      records: [],
      excused: [],
      ...digests,
      head,
    });
    await post("promoter", "receipt", { ...about, intent, from, to, changes: [landed] });
  }
  mirror.close();
  writeFileSync(folder.head, await signers.api.sign("head", GATE, head));
  writeFileSync(
    trust,
    JSON.stringify({ id: GATE, keys: { api: [publicPart(keys.api)], promoter: [publicPart(keys.promoter)] } }),
  );
}

function measure(name, ...args) {
  const usage = "data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))";
  const gate = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
  const start = performance.now();
  const run = spawnSync(process.execPath, [
    "--import",
    usage,
    gate,
    "audit",
    "verify",
    folder.dir,
    "--trust",
    trust,
    "--json",
    ...args,
  ]);
  const seconds = (performance.now() - start) / 1000;
  if (run.status !== 0) throw new Error(`${run.stdout}${run.stderr}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(run.stderr);
  const count = JSON.parse(run.stdout).targets[0].promotions;
  const cells = [
    count,
    seconds.toFixed(1),
    ((userCPUTime + systemCPUTime) / 1e6).toFixed(1),
    Math.round(count / seconds),
    Math.round(maxRSS / 1024),
  ];
  console.log(`| ${name} | ${cells.join(" | ")} |`);
}

if (!existsSync(trust)) await makeExport();
const mebibytes = (files) => (files.reduce((sum, file) => sum + statSync(file).size, 0) / 2 ** 20).toFixed(0);
console.log(`journal ${mebibytes([folder.journal])} MiB, packs ${mebibytes(folder.packFiles())} MiB\n`);
console.log(`| | promotions | seconds | CPU seconds | a second | peak MiB |\n${"| --- ".repeat(6)}|`);
measure("offline");
measure("with --repo", "--repo", join(dir, "shop.git"));
if (!process.argv[4]) rmSync(dir, { recursive: true });
