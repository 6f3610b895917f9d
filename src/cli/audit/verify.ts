import { existsSync } from "node:fs";
import { Folder } from "../../audit/folder.ts";
import type { Period } from "../../audit/period.ts";
import type { Account, Report, TargetReport } from "../../audit/report.ts";
import { verifyExport } from "../../audit/verify.ts";
import { GateError } from "../../errors.ts";
import { Clone } from "../../git/clone.ts";
import { plural, short } from "../../text.ts";
import { gate as trustFile } from "../../views/gate.ts";
import { indented, type Line, section, styled, table } from "../lines.ts";
import { EXIT, type Printing, print } from "../output.ts";
import type { InRepository } from "../request.ts";
import { readUserFile } from "../user-file.ts";

export interface VerifyOptions extends Printing, Period, InRepository {
  trust: string;
  repo?: string;
}

async function reportOn(dir: string, { trust, repo, repository, since, until }: VerifyOptions): Promise<Report> {
  const [folder, trusted] = [Folder.existing(dir), readUserFile(trustFile, trust)];
  if (repo === undefined) return verifyExport(folder, trusted, { since, until });
  const clone = existsSync(repo) ? await Clone.at(repo) : undefined;
  if (!clone)
    throw new GateError("bad_input", `${repo} is not a git repository.`, "Give --repo a clone or a bare one.");
  const [{ withMirrorOf }, { Comparison }] = await Promise.all([
    import("../../git/borrow.ts"),
    import("../../audit/comparison.ts"),
  ]);
  return withMirrorOf(clone, (mirror) =>
    verifyExport(folder, trusted, { since, until, comparison: new Comparison(clone, mirror, repository) }),
  );
}

function accountLines({ ref, gated, override, bypass, unrecorded, attested_only }: Account): Line[] {
  return [
    `Commits on ${ref}: ${gated} gated, ${override} by override, ${bypass.length} by bypass`,
    ...bypass.map((commit) => [styled("red", "bypass"), `  ${commit}`]),
    ...(unrecorded
      ? [`The export does not reach the last ${unrecorded}. If the gate has run since, export again.`]
      : []),
    ...(attested_only ? [`It lacks blobs of ${plural(attested_only, "change")}, whose facts stand as attested.`] : []),
  ];
}

function targetLines({ repository, target_ref, adopted, tip, promotions, changes, account }: TargetReport): Line[] {
  return section(`${repository} (${target_ref}, ${short(adopted)} to ${short(tip)})`, [
    `${plural(promotions, "promotion")} of ${plural(changes, "change")}, each derived again`,
    ...(account
      ? accountLines(account)
      : ["Facts from blobs stand as attested. To check them and the target, give --repo"]),
  ]);
}

function reportLines({ verified, gate, head, signatures, skipped, targets, notices }: Report): Line[] {
  const rows = notices.map(({ kind, at, repository, detail }) => [
    styled(kind === "excused" ? "yellow" : "red", kind),
    at,
    repository ?? "",
    detail,
  ]);
  return [
    verified
      ? [styled("green", "Verified"), ` the journal of ${gate}.`]
      : [styled("red", "Not verified"), `: the journal of ${gate} is sound, but a target was moved outside the gate.`],
    ...indented([
      `Entries 1 to ${head.seq} and ${plural(signatures, "signature")}, under a head signed at ${head.signed_at}`,
      ...(skipped ? [`Outside the period, and not derived again: ${plural(skipped, "promotion")}`] : []),
    ]),
    ...targets.flatMap(targetLines),
    ...section("Take note", table(rows)),
  ];
}

export async function verify(dir: string, options: VerifyOptions): Promise<void> {
  if (options.repository && !options.repo)
    throw new GateError("usage", "--repository says which repository --repo is.", "Give --repo too.");
  const report = await reportOn(dir, options);
  print(options, report, reportLines(report));
  if (!report.verified) process.exitCode = EXIT.refused;
}
