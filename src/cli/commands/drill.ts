import type { Result } from "../../drill/run.ts";
import { command } from "../command.ts";
import { indented, type Line, styled } from "../lines.ts";
import { EXIT, note, type Printing, print } from "../output.ts";
import { interruption } from "../worker.ts";

const resultLines = ({ passed, action, identity, enforcement, expected, observed }: Result): Line[] => [
  [passed ? styled("green", "ok       ") : styled("red", "DIFFERS  "), styled("bold", action)],
  ...indented(
    [`as ${identity}, enforced by ${enforcement}`, `expected: ${expected}`, `observed: ${observed}`],
    " ".repeat(9),
  ),
];

function closing(results: Result[]): string {
  const differing = results.filter(({ passed }) => !passed).length;
  if (differing === 0) return `All ${results.length} were as expected.`;
  return `${differing} of ${results.length} differ. Do not rely on those enforcement points on this machine.`;
}

export default command("drill", "operator")
  .summary("Prove on this machine that failing and hostile reviewers are contained")
  .description(
    "Run scripted reviewers that fail, disagree and trespass, through the real worker and sandbox, against a " +
      "throw-away gate and repository. It calls no model and needs no home. It exits 1 on any difference.",
  )
  .option("--no-sandbox", "drill without the sandbox, to see what it is needed for")
  .printing()
  .example("gate drill")
  .action(async (options: Printing & { sandbox: boolean }) => {
    const { noSandbox, openSandbox } = await import("../../sandbox/open.ts");
    const sandbox = options.sandbox ? await openSandbox() : noSandbox;
    const { runDrill } = await import("../../drill/run.ts");
    note(["Drilling. This takes about 20 seconds."]);
    const results = await runDrill(sandbox, interruption());
    const passed = results.every((result) => result.passed);
    print(options, { passed, results }, [...results.flatMap(resultLines), "", closing(results)]);
    if (!passed) process.exitCode = EXIT.refused;
  });
