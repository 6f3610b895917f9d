import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Diagnosis } from "../../doctor/doctor.ts";
import type { Finding } from "../../doctor/finding.ts";
import { GateError } from "../../errors.ts";
import { connectAsNobody } from "../ci/connect.ts";
import { command } from "../command.ts";
import { Option } from "../commander.ts";
import { type Connection, connect } from "../connect.ts";
import { type Line, type Span, section, styled, table } from "../lines.ts";
import { EXIT, type Printing, print } from "../output.ts";

interface Options extends Connection, Printing {
  home?: string;
  adminToken?: string;
}

const COLOURS = { ok: "green", failed: "red", unknown: "yellow" } as const;

function rowsOf(finding: Finding): Span[][] {
  const { status, check, repository, detail } = finding;
  const row = [styled(COLOURS[status], status), repository ? `${repository}: ${check}` : check, detail];
  return status === "ok" ? [row] : [row, ["", "", styled("cyan", `fix: ${finding.fix}`)]];
}

function linesOf({ findings, rules }: Diagnosis): Line[] {
  const count = (status: Finding["status"]) => `${findings.filter((each) => each.status === status).length} ${status}`;
  const inDoubt = rules.filter(({ repository }) =>
    findings.some((each) => each.repository === repository && each.status !== "ok"),
  );
  const spelt = (rule: object | string) => (typeof rule === "string" ? rule : JSON.stringify(rule));
  return [
    ...table(findings.flatMap(rowsOf)),
    ...inDoubt.flatMap(({ repository, how, rules }) => section(`Rules for ${repository}. ${how}:`, rules.map(spelt))),
    "",
    `${count("ok")}, ${count("failed")}, ${count("unknown")}.`,
  ];
}

async function tokenFrom(file: string): Promise<string> {
  const credential = await (await import("../../home/credentials.ts")).tokenIn(file);
  if (credential.kind === "token") return credential.token;
  throw new GateError(
    "usage",
    "The file named by --admin-token does not exist.",
    "Save the token in a file, and name that.",
  );
}

export default command("doctor", "anyone")
  .summary("Check that the gate's surroundings keep its promises")
  .description(
    "Check this machine, your key and the gate's address. With a home, also check its files, each remote, what " +
      "each credential may do and how the target is protected. It changes nothing, and exits 1 if a check failed.",
  )
  .addOption(new Option("--home <dir>", "the gate's home: this folder, if it is one").env("GATE_HOME"))
  .option("--admin-token <file>", "a token that may edit the forge's rules, and so see who may bypass them")
  .connected()
  .printing()
  .example("gate doctor", "gate doctor --home ~/gate --admin-token ~/admin.token")
  .action(async (options: Options) => {
    const { url, key, home = existsSync("gate.yaml") ? "." : undefined } = options;
    const { diagnose } = await import("../../doctor/doctor.ts");
    const diagnosis = await diagnose({
      home: home && resolve(home),
      keyFile: key,
      connect: url ? async () => (key ? connect(options) : connectAsNobody(options)) : undefined,
      adminToken: options.adminToken && (await tokenFrom(options.adminToken)),
    });
    print(options, diagnosis, linesOf(diagnosis));
    if (diagnosis.findings.some(({ status }) => status === "failed")) process.exitCode = EXIT.refused;
  });
