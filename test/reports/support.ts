import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readReports } from "../../src/reports/read.ts";
import { scratch } from "../support/scratch.ts";

export function folderOf(files, dir = scratch()) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

export const read = (content) => readReports(["report"], folderOf({ report: content }));

export const suite = (body, attributes = "") => `<testsuite name="s" ${attributes}>${body}</testsuite>`;
export const passing = (name = "ok") => `<testcase name="${name}"/>`;
export const failing = (name = "bad") => `<testcase name="${name}"><failure/></testcase>`;
export const passes = ({ problems, tests }) => problems.length === 0 && !tests?.failed;
