import { instant } from "../../policy/dates.ts";
import { nowInSeconds } from "../../records/envelope.ts";
import { command, type GateCommand } from "../command.ts";
import { duration, fitting } from "../values.ts";

const audit = command("audit", "operator")
  .summary("Export, verify and question the journal")
  .description("Find out who proposed, reviewed, approved and deployed a change, without trusting the gate's database.")
  .example("gate audit export --out audit", "gate audit verify audit --trust trust.json");

/** A date, or a length of time ago, in seconds since 1970. */
const moment = (value: string): number =>
  /^\d+[smhd]$/.test(value) ? nowInSeconds() - duration(value) : fitting(instant)(value);

const inPeriod = (subcommand: GateCommand): GateCommand =>
  subcommand
    .option("--since <time>", "from this date or time (UTC), or this long ago, such as 7d", moment)
    .option("--until <time>", "up to, and not including, this one", moment);

audit
  .subcommand("export")
  .summary("Copy the journal, a signed head and the change packs")
  .description(
    "Copy the journal, a signed head and the change packs into a folder. No file contents go with them. An earlier export there is extended, and a journal that does not extend it is refused.",
  )
  .requiredOption("--out <dir>", "the folder")
  .connected()
  .printing()
  .example("gate audit export --out audit")
  .action(async (options) => (await import("../audit/export.ts")).exportJournal(options));

inPeriod(audit.subcommand("verify"))
  .summary("Derive every promotion in an export again")
  .description(
    "Check an export's chain and signatures, and derive each promotion again under the policy and keys of its time. It needs no gate, no network and, without --repo, no git. It names the first thing wrong, and exits 1.",
  )
  .argument("<dir>", "the export")
  .requiredOption("--trust <file>", "what GET /v1/gate answered")
  .option("--repo <git-dir>", "also check facts from blobs, and account for every commit on the target; a bypass fails")
  .option("--repository <name>", "which of the gate's repositories --repo is (default: known by its history)")
  .printing()
  .example("gate audit verify audit --trust trust.json --repo shop.git --since 30d")
  .action(async (dir, options) => (await import("../audit/verify.ts")).verify(dir, options));

export default audit;
