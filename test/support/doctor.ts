import { expect } from "vitest";

/** Runs `gate doctor --json`. `status` has each check's status by its name, and `said(check)` its words. */
export async function doctor(world, args = ["--home", world.home], options = {}) {
  const { code, stdout, stderr } = await world.gate(["doctor", "--json", ...args], options);
  expect(stderr).toBe("");
  const { findings, rules } = JSON.parse(stdout);
  expect(findings.filter(({ status, fix }) => status !== "ok" && !fix)).toEqual([]);
  expect(code).toBe(findings.some(({ status }) => status === "failed") ? 1 : 0);
  const said = (name) =>
    findings.flatMap(({ check, detail, fix }) => (check === name ? `${detail} ${fix}` : [])).join();
  return {
    code,
    stdout,
    said,
    rules: rules[0]?.rules,
    status: Object.fromEntries(findings.map((f) => [f.check, f.status])),
  };
}
