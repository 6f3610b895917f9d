import { instant } from "../../policy/dates.ts";
import { nowInSeconds } from "../../records/envelope.ts";
import { command, type GateCommand } from "../command.ts";
import { duration, fitting, integerFrom, listed } from "../values.ts";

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
    .option("--until <time>", "up to, and not including, this one", moment)
    .hook("preAction", () => {
      const { since, until } = subcommand.opts();
      if (since >= until) subcommand.error("--since must be earlier than --until.");
    });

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

const questioning = (name: string, limit: number): GateCommand =>
  audit
    .subcommand(name)
    .option("--from <dir>", "ask an export, in place of a running gate")
    .option("--limit <count>", "only the latest so many", integerFrom(1), limit)
    .connected()
    .printing();

questioning("show", 10)
  .summary("Tell the story of a request, a commit or a path")
  .description(
    "Tell who proposed a change, what was reviewed and tested, who approved it, and where it was released. Anyone who may read the repository may ask.",
  )
  .argument("<what>", "a request, any commit in one, or a file or folder from the top of the repository")
  .inRepository()
  .example("gate audit show add-refunds", "gate audit show 4f2a91c", "gate audit show src/refunds/")
  .action(async (what, options) => (await import("../audit/questions.ts")).show(what, options));

inPeriod(questioning("log", 50))
  .summary("List the journal's entries")
  .description("List the journal's latest entries, oldest first.")
  .option("--identity <name>", "only what this identity signed, held or was refused")
  .option("--kind <kind>", "only entries of this kind, such as verdict, denial or move (repeatable)", listed)
  .option("--repository <name>", "only this repository's")
  .option("--before <entry>", "only entries before this one", integerFrom(1))
  .example("gate audit log --identity review-bot --kind verdict,denial --since 2d")
  .action(async (options) => (await import("../audit/questions.ts")).log(options));

inPeriod(questioning("exposure", 1000))
  .summary("List what landed on an identity's word")
  .description(
    "List what landed on an identity's word. Each landing is decided again without it, under the policy and keys of the time, to tell which would not have landed.",
  )
  .argument("<identity>", "the identity, enrolled now or once")
  .example("gate audit exposure review-bot --since 2027-03-01")
  .action(async (identity, options) => (await import("../audit/questions.ts")).exposure(identity, options));

audit
  .subcommand("attestation")
  .summary("Print a signed in-toto statement of a promotion")
  .description(
    "Print a SLSA verification summary of the promotion that moved the target to a commit, in a DSSE envelope signed with the API's key.",
  )
  .argument("<commit>", "a full id, or in a clone any name of a commit")
  .inRepository()
  .connected()
  .printing()
  .example("gate audit attestation HEAD > gate.intoto.json")
  .action(async (commit, options) => (await import("../audit/attestation.ts")).attestation(commit, options));

export default audit;
