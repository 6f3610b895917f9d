import { join } from "node:path";
import { exported, shellWords } from "../../client/wording.ts";
import {
  enrolment,
  isNamedInPolicy,
  keyFileOf,
  keyFileText,
  type Profile,
  revocation,
  rotation,
  usualKind,
} from "../../home/enrol.ts";
import { Home, noPolicy } from "../../home/home.ts";
import { usualKeyFile } from "../../home/private-key-place.ts";
import type { Identity } from "../../policy/identity.ts";
import { mayRead } from "../../policy/keyring.ts";
import { nowInSeconds } from "../../records/envelope.ts";
import { ROLES, type Role, name as validName } from "../../records/fields.ts";
import { generateKey, publicPart, thumbprint } from "../../records/signer.ts";
import { plural } from "../../text.ts";
import { command, type GateCommand } from "../command.ts";
import { Option } from "../commander.ts";
import { urlOf } from "../fleet/places.ts";
import { type Line, section } from "../lines.ts";
import { type Keeping, type KeptKey, keepKey } from "../new-key.ts";
import { type Printing, print } from "../output.ts";
import { duration, fitting, listed, oneOf } from "../values.ts";

interface NewOptions extends Keeping, Printing, Pick<Profile, "family" | "owner"> {
  role: Role[];
  kind?: Identity["kind"];
  team?: string[];
  login?: string[];
  home?: string;
  repository?: string[];
}

interface HomeOptions extends Printing {
  home: string;
}

const roles = (value: string, earlier?: string[]): Role[] => [...new Set(listed(value, earlier))].map(oneOf(ROLES));

const described = ({ file, encrypted }: KeptKey): string => `${file}${encrypted ? " (encrypted)" : ""}`;

function useOf(name: string, { file }: KeptKey, home?: Home): Line[] {
  return section(`To act as ${name}:`, [exported({ ...(home && { GATE_URL: urlOf(home.settings) }), GATE_KEY: file })]);
}

/** The policies that are to name a new identity. Among several repositories, that is for the operator to say. */
function policiesToEdit(home: Home, { role, repository }: NewOptions): string[] {
  const { policies, invalid } = home.current();
  const all = [...policies.keys(), ...invalid.keys()];
  const unknown = repository?.find((name) => !all.includes(name));
  if (unknown) throw noPolicy(unknown);
  return role.some(isNamedInPolicy) ? (repository ?? (all.length === 1 ? all : [])) : [];
}

function partsOf(name: string, home: Home): Line[] {
  const { keyring, policies } = home.current();
  const identity = keyring.get(name);
  const parts = [...policies].flatMap(([repository, policy]) => {
    const lane = policy.builders[name]?.refs;
    if (!identity || !mayRead(policy, identity)) return [];
    return `It takes part in ${repository}${lane ? `, and proposes from branches below ${lane}` : "."}`;
  });
  return parts.length > 0 ? parts : [`No policy names it yet. Add it to one in ${join(home.dir, "policy")}`];
}

async function newKey(name: string, options: NewOptions): Promise<void> {
  const { role: roles, kind = usualKind(roles), team: teams, login: logins, family, owner } = options;
  const [profile, key] = [{ name, kind, roles, teams, owner, family, logins }, generateKey()];
  const home = options.home ? new Home(options.home) : undefined;
  const text = keyFileText(profile, key);
  const edits = home ? enrolment(home.dir, profile, key, policiesToEdit(home, options)) : [];
  const kept = await keepKey(key, kind, usualKeyFile(name, home?.settings.id), options);
  for (const pending of edits) pending.write();

  const jwk = publicPart(key);
  const enrolled = home ? join(home.dir, keyFileOf(name)) : null;
  print(options, { name, kind, roles, kid: thumbprint(jwk), jwk, ...kept, enrolled }, [
    `The private key of ${name} is ${described(kept)}`,
    ...(home
      ? [`It is enrolled in ${enrolled}`, ...partsOf(name, home)]
      : section(
          `To enrol it, an operator saves this as ${keyFileOf(name)} in the gate's home:`,
          text.trimEnd().split("\n"),
        )),
    ...useOf(name, kept, home),
  ]);
}

async function rotateKey(name: string, options: HomeOptions & Keeping & { overlap?: number }): Promise<void> {
  const [home, key] = [new Home(options.home), generateKey()];
  const until = nowInSeconds() + (options.overlap ?? 0);
  const pending = rotation(home.dir, name, key, until);
  const { kind = "human", keys = [] } = home.current().keyring.get(name) ?? {};
  const kept = await keepKey(key, kind, usualKeyFile(`${name}.${keys.length + 1}`, home.settings.id), options);
  pending.write();

  const expires = new Date(until * 1000).toISOString();
  print(options, { name, kid: thumbprint(key), jwk: publicPart(key), ...kept, others_expire: expires }, [
    `The new private key of ${name} is ${described(kept)}`,
    `Its other keys sign nothing from ${options.overlap ? expires : "now"} on. What they have signed still counts.`,
    ...useOf(name, kept, home),
  ]);
}

function revokeKey(name: string, options: HomeOptions & { kid?: string }): void {
  const { write, file, kids } = revocation(new Home(options.home).dir, name, options.kid);
  write();
  print(options, { name, revoked: kids }, [
    `Revoked ${plural(kids.length, "key")} of ${name} in ${file}`,
    "Nothing signed with a revoked key permits anything any more. Its objections and failures still stand.",
    `To give ${name} a new key, run: ${shellWords("gate", "key", "rotate", name, "--home", options.home)}`,
  ]);
}

const key = command("key", "anyone")
  .summary("Make, rotate or revoke a key")
  .description("Make, rotate or revoke an identity's key. The gate's home holds only the public half.")
  .example("gate key new alex --role builder --home ~/gate");

const about = (verb: string): GateCommand =>
  key.subcommand(verb).argument("<name>", "the identity", fitting(validName));

const making = (verb: string): GateCommand =>
  about(verb)
    .option("--out <file>", "where the private key goes (default: below ~/.config/promotion-gate)")
    .withPassphrase()
    .addOption(new Option("--no-passphrase", "leave a person's key unencrypted").conflicts("passphraseFile"));

making("new")
  .summary("Make a key for a new identity")
  .description(
    "Make a key for a new identity. A person's is encrypted, so that an agent on the same machine cannot use it.",
  )
  .requiredOption("--role <role>", `${ROLES.join(", ")}; a person may hold several`, roles)
  .addOption(
    new Option("--kind <kind>", "by default, what is usual for the role").choices(["agent", "service", "human"]),
  )
  .option("--family <family>", "the family of an agent's model, for reviews with other_family")
  .option("--team <team>", "a team to join, in place of that of each role, such as reviewers (repeatable)", listed)
  .option("--login <login>", "its login on the forge, for CODEOWNERS (repeatable)", listed)
  .option("--owner <person>", "the person who answers for it")
  .addOption(new Option("--home <dir>", "also enrol it in this gate").env("GATE_HOME"))
  .option(
    "--repository <name>",
    "the policy that is to name a builder, reader or releaser, if there are several (repeatable)",
    listed,
  )
  .printing()
  .example(
    "gate key new alex --role builder --family anthropic --home ~/gate",
    "gate key new dana --role approver,operator",
  )
  .action(newKey);

making("rotate")
  .summary("Replace an identity's key")
  .description("Give an identity a new key, and let its others expire. What they have signed still counts.")
  .option("--overlap <time>", "how long the old keys go on working (default: not at all)", duration)
  .atHome()
  .printing()
  .example("gate key rotate ci --overlap 1d --home ~/gate")
  .action(rotateKey);

about("revoke")
  .summary("Revoke a key that may have leaked")
  .description("Revoke an identity's keys. Nothing that they have signed permits anything any more.")
  .option("--kid <id>", "only this key, by its id or by the x in its key file")
  .atHome()
  .printing()
  .example("gate key revoke review-bot --home ~/gate")
  .action(revokeKey);

export default key;
