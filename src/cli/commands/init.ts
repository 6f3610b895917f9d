import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { shellWords } from "../../client/wording.ts";
import { GateError } from "../../errors.ts";
import { isPath, protocolOf } from "../../git/remote.ts";
import { initHome } from "../../home/init.ts";
import { type Protected, starterPolicy } from "../../home/init-policy.ts";
import { targetAt } from "../../home/init-target.ts";
import { settingsSchema } from "../../home/settings.ts";
import { line, name } from "../../records/fields.ts";
import { command } from "../command.ts";
import { InvalidArgumentError, Option } from "../commander.ts";
import { type FleetOptions, fleetLines, makeFleet } from "../fleet/init.ts";
import { type Line, section } from "../lines.ts";
import { type Printing, print, warn } from "../output.ts";
import { fitting, integerFrom, listed } from "../values.ts";

interface Options extends Partial<Protected>, FleetOptions, Printing {
  id?: string;
}

function credentialSteps(home: string, remote: string, repository: string): Line[] {
  const protocol = protocolOf(remote);
  if (protocol === "file" || protocol === "git") return [];
  const file = (side: string): string =>
    join(home, "secrets", side, `${repository}.${protocol === "ssh" ? "ssh-key" : "token"}`);
  return section("Give the gate its credentials:", [
    `one that can only read in ${file("api")}`,
    `one that can push in ${file("promoter")}`,
    ...(protocol === "ssh" ? [`the host's public key in ${repository}.known_hosts, beside each`] : []),
  ]);
}

function firstSteps(home: string): Line[] {
  const gate = (...words: string[]): string => shellWords("gate", ...words, "--home", home);
  return section("Enrol those who take part, then start the gate:", [
    gate("key", "new", "alex", "--role", "builder"),
    gate("key", "new", "review-bot", "--role", "reviewer"),
    gate("key", "new", "ci", "--role", "runner"),
    gate("key", "new", "dana", "--role", "approver,operator"),
    gate("serve"),
  ]);
}

const MOST_BUILDERS = 100;

function builderCount(value: string): number {
  const count = integerFrom(1)(value);
  if (count <= MOST_BUILDERS) return count;
  throw new InvalidArgumentError(`It must be ${MOST_BUILDERS} or fewer. Enrol more with: gate key new`);
}

const words = (value: string, earlier?: string[]): string[] => listed(value, earlier).map((word) => word.trim());

function isFleet(options: Options): boolean {
  const { remote, repository, target, builders, reviewers, check, network, name, keys, passphraseFile } = options;
  const wanted = Boolean(builders || reviewers || check);
  const usage = (problem: string, remedy: string): GateError => new GateError("usage", problem, remedy);
  if (!remote && (repository || target))
    throw usage("--repository and --target describe a remote.", "Name it with --remote URL");
  if (!remote && wanted) throw usage("A fleet needs a repository to work on.", "Name it with --remote URL");
  if (network && !check) throw usage("--network is for a check.", "Give its command with --check");
  if (!wanted && (name || keys || passphraseFile))
    throw usage("Only a fleet's set-up makes keys.", "Add --builders COUNT, or enrol each later with: gate key new");
  return wanted;
}

async function init(options: Options): Promise<void> {
  const { home, id = `gate-${randomBytes(4).toString("hex")}`, remote, repository, target, listen } = options;
  const known = target ?? (remote && (await targetAt(remote)));
  const guarded = remote ? { remote, repository, target: known } : undefined;
  const made = isFleet(options) && guarded ? await makeFleet(id, guarded, options) : undefined;
  const policy = made?.policy ?? (guarded && starterPolicy(guarded));
  if (!made) initHome(home, id, policy, { listen });
  print(options, { home: resolve(home), id, policy: policy ? resolve(home, policy.file) : null, ...made?.fleet }, [
    `Made the gate ${id} in ${home}`,
    policy
      ? `It protects ${policy.target} of ${policy.repository}, by the policy in ${join(home, policy.file)}`
      : `Write a policy for each repository in ${join(home, "policy")}`,
    ...(policy && !known ? ["If the branch has another name, such as master, correct target there."] : []),
    ...(policy && remote ? credentialSteps(home, remote, policy.repository) : []),
    ...(made ? fleetLines(made.fleet, home) : firstSteps(home)),
  ]);
  if (remote && isPath(remote) && !existsSync(remote))
    warn(`There is nothing at ${resolve(remote)}. If you meant an address, correct remote in the policy.`);
}

export default command("init", "operator")
  .summary("Make a gate's home, or a whole fleet")
  .description(
    "Make a gate's home: its settings, folders and own keys. With --builders, --reviewers or --check it also enrols them and you, and asks for your key's passphrase. It asks nothing else and replaces nothing.",
  )
  .atHome()
  .option("--id <id>", "the gate's name, which every record is signed for (default: a random one)", fitting(name))
  .option(
    "--listen <host:port>",
    "where the API will listen (default: 127.0.0.1:8470)",
    fitting(settingsSchema.shape.listen),
  )
  .option("--remote <url>", "also write a starter policy for this repository")
  .option("--repository <name>", "that repository's name (default: the last part of its address)")
  .option("--target <branch>", "the branch to protect there (default: main, or for a path with no main, its HEAD)")
  .option("--builders <count>", "how many coding agents to enrol", builderCount)
  .option("--reviewers <list>", "claude, codex or a program's path, with commas between", words)
  .option("--check <command>", "the command that tests a change", fitting(line))
  .option("--network <hosts>", "the hosts that the check may reach, with commas between", words)
  .option("--name <name>", "your own name at the gate (default: your login)", fitting(name))
  .option("--keys <dir>", "where the private keys go (default: below ~/.config/promotion-gate)")
  .withPassphrase()
  .addOption(new Option("--no-passphrase", "leave your key unencrypted").conflicts("passphraseFile"))
  .printing()
  .example(
    "gate init --home ~/gate --id acme --remote https://github.com/acme/shop.git",
    'gate init --home ~/gate --remote https://github.com/acme/shop.git --builders 5 --reviewers claude,codex --check "npm test"',
  )
  .action(init);
