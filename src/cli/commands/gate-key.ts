import { createPublicKey } from "node:crypto";
import { shellWords } from "../../client/wording.ts";
import { GateError } from "../../errors.ts";
import { readGateKeys, revokeGateKeys, rotatedAt, rotateGateKey, type Side } from "../../home/gate-keys.ts";
import { readSettings } from "../../home/settings.ts";
import { publicPart, thumbprint } from "../../records/signer.ts";
import type { Head } from "../../records/statements.ts";
import { plural } from "../../text.ts";
import type { GateKey } from "../../views/gate-keys.ts";
import { command } from "../command.ts";
import { Argument } from "../commander.ts";
import { table } from "../lines.ts";
import { type Printing, print } from "../output.ts";
import { integerFrom } from "../values.ts";

interface Options extends Printing {
  home: string;
}

interface RevokeOptions extends Options {
  export: string;
  through?: number;
  kid?: string;
}

const SIDES: Side[] = ["api", "promoter"];
const RESAVE = "Auditors save /v1/gate again as their trust file.";

const pemOf = (key: GateKey): string =>
  createPublicKey({ key: { ...publicPart(key) }, format: "jwk" })
    .export({ type: "spki", format: "pem" })
    .toString();

function list(options: Options): void {
  const keys = readGateKeys(options.home);
  const listed = SIDES.flatMap((side) =>
    keys[side].map((key) => {
      const state = key.revoked_after ? "revoked" : key === keys[side].at(-1) ? "current" : "retired";
      return { side, kid: thumbprint(key), state, revoked_after: key.revoked_after };
    }),
  );
  const rows = listed.map(({ side, kid, state, revoked_after: last }) => [
    side,
    kid,
    last ? `${state} after entry ${last.seq}` : state,
  ]);
  print(options, { keys: listed }, table(rows));
}

function rotate(side: Side, options: Options): void {
  const key = rotateGateKey(options.home, side);
  print(options, { side, kid: thumbprint(key), jwk: key }, [
    `The ${side} now signs with ${thumbprint(key)}`,
    `What its earlier keys signed still verifies. ${RESAVE}`,
    `If a key leaked, export the journal now, then run: ${shellWords("gate", "gate-key", "revoke", side, "--export", "DIR", "--home", options.home)}`,
  ]);
}

/** The entry is taken from an export and not from the database, which whoever took the key may hold too. */
async function lastTrusted(side: Side, { home, export: dir, through }: RevokeOptions): Promise<Head> {
  const [{ Folder }, { Trust }] = await Promise.all([import("../../audit/folder.ts"), import("../../audit/trust.ts")]);
  const folder = Folder.existing(dir);
  const signed = await new Trust({ id: readSettings(home).id, keys: readGateKeys(home) }).head(folder.signedHead());
  if (through === undefined && signed.iat < rotatedAt(home, side)) {
    const remedy = `Export again. Or, to void all that it signed after this export, add --through ${signed.seq}`;
    throw new GateError(
      "bad_input",
      "That export is older than the rotation, so the key may have signed more.",
      remedy,
    );
  }
  let last: Head | undefined;
  for await (const { head } of folder.links()) {
    if (head.seq === (through ?? signed.seq)) last = head;
    if (last && head.hash === signed.hash) return last;
  }
  const remedy = "To find the entry, run: gate audit log. To check the export, run: gate audit verify";
  throw new GateError("not_verified", `No signed head in ${dir} covers entry ${through ?? signed.seq}.`, remedy);
}

async function revoke(side: Side, options: RevokeOptions): Promise<void> {
  const { home, kid } = options;
  const retired = readGateKeys(home)[side].slice(0, -1);
  const leaked = retired.filter((key) => (kid ? thumbprint(key) === kid : !key.revoked_after));
  if (leaked.length === 0) {
    const remedy = `A key that is in use is replaced first: ${shellWords("gate", "gate-key", "rotate", side, "--home", home)}`;
    throw new GateError("not_found", `The ${side} has no retired key ${kid ?? "that is still to be revoked"}.`, remedy);
  }
  const last = await lastTrusted(side, options);
  revokeGateKeys(home, side, leaked, last);
  print(options, { side, revoked: leaked.map(thumbprint), revoked_after: last }, [
    `Revoked ${plural(leaked.length, "key")} of the ${side}. What was signed up to entry ${last.seq} still verifies.`,
    RESAVE,
  ]);
}

const gateKey = command("gate-key", "operator")
  .summary("Rotate or revoke the gate's own keys")
  .description("The promoter's key signs intents, receipts and moves. The API's signs exports and attestations.")
  .example("gate gate-key rotate promoter --home ~/gate");

const sideArgument = (): Argument => new Argument("<side>", "whose key").choices(SIDES);

gateKey
  .subcommand("list")
  .summary("List the gate's keys")
  .description("List the gate's own keys, past ones included.")
  .atHome()
  .printing()
  .example("gate gate-key list --home ~/gate")
  .action(list);

gateKey
  .subcommand("pem")
  .summary("Print the key that verifies attestations")
  .description("Print the API's current public key as PEM, for cosign and other tools that verify attestations.")
  .atHome()
  .printing()
  .example("gate gate-key pem --home ~/gate > gate.pub")
  .action((options: Options) => {
    const pem = pemOf(readGateKeys(options.home).api.at(-1) as GateKey);
    print(options, { pem }, pem.trimEnd().split("\n"));
  });

gateKey
  .subcommand("rotate")
  .summary("Replace one of the gate's keys")
  .description(
    "Replace the API's or the promoter's key. A running gate uses the new one at once, and history still verifies.",
  )
  .addArgument(sideArgument())
  .atHome()
  .printing()
  .example("gate gate-key rotate promoter --home ~/gate")
  .action(rotate);

gateKey
  .subcommand("revoke")
  .summary("Revoke a replaced key that may have leaked")
  .description(
    "Revoke keys that have been replaced. They then count only up to one entry, and only in a journal that holds it.",
  )
  .addArgument(sideArgument())
  .requiredOption("--export <dir>", "an export that you have verified, made since the rotation")
  .option("--through <entry>", "the last entry that is to count (default: the export's last)", integerFrom(1))
  .option("--kid <id>", "only this key, from gate gate-key list")
  .atHome()
  .printing()
  .example("gate gate-key revoke promoter --export audit --home ~/gate")
  .action(revoke);

export default gateKey;
