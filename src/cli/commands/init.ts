import { randomBytes } from "node:crypto";
import { join, resolve } from "node:path";
import { shellWords } from "../../client/wording.ts";
import { GateError } from "../../errors.ts";
import { protocolOf } from "../../git/remote.ts";
import { initHome } from "../../home/init.ts";
import { type Protected, starterPolicy } from "../../home/init-policy.ts";
import { name } from "../../records/fields.ts";
import { command } from "../command.ts";
import { type Line, section } from "../lines.ts";
import { type Printing, print } from "../output.ts";
import { fitting } from "../values.ts";

interface Options extends Partial<Protected>, Printing {
  home: string;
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

export default command("init", "operator")
  .summary("Make a gate's home")
  .description("Make a gate's home: its settings, folders and own keys. It asks nothing and replaces nothing.")
  .atHome()
  .option("--id <id>", "the gate's name, which every record is signed for (default: a random one)", fitting(name))
  .option("--remote <url>", "also write a starter policy for this repository")
  .option("--repository <name>", "that repository's name (default: the last part of its address)")
  .option("--target <branch>", "the branch to protect there (default: main)")
  .printing()
  .example("gate init --home ~/gate --id acme --remote https://github.com/acme/shop.git")
  .action(({ home, id = `gate-${randomBytes(4).toString("hex")}`, remote, repository, target, json }: Options) => {
    if (!remote && (repository || target)) {
      throw new GateError("usage", "--repository and --target describe a remote.", "Name it with --remote URL");
    }
    const policy = remote ? starterPolicy({ remote, repository, target }) : undefined;
    initHome(home, id, policy);
    print({ json }, { home: resolve(home), id, policy: policy ? resolve(home, policy.file) : null }, [
      `Made the gate ${id} in ${home}`,
      policy
        ? `It protects ${policy.target} of ${policy.repository}, by the policy in ${join(home, policy.file)}`
        : `Write a policy for each repository in ${join(home, "policy")}`,
      ...(policy && remote ? credentialSteps(home, remote, policy.repository) : []),
      ...firstSteps(home),
    ]);
  });
