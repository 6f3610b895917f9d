import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scrapeText } from "../support/metrics.ts";
import { scratch } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";

const RULES = resolve("examples/prometheus-alerts.yml");

function promtool(args, input) {
  const { error, status, stdout, stderr } = spawnSync("promtool", args, { input, encoding: "utf8" });
  if (error) throw new Error("These tests need promtool on PATH: apt-get install prometheus", { cause: error });
  expect(status, stdout + stderr).toBe(0);
}

test("Prometheus accepts the metrics and the example rules, which name no other metric", async () => {
  const world = await createWorld();
  await scrapeText(world);
  await world.lands(await world.ready());
  const text = await scrapeText(world);
  promtool(["check", "metrics"], text);
  promtool(["check", "rules", RULES]);
  for (const [name] of readFileSync(RULES, "utf8").matchAll(/gate_\w+/g)) expect(text).toContain(`# TYPE ${name} `);
});

test("a bypass alerts for a day, even if the first sample already has it", () => {
  const series = (repository, value) => ({
    series: `gate_last_bypass_timestamp_seconds{repository="${repository}"}`,
    values: `${value}+0x1600`,
  });
  const alert = {
    exp_labels: { repository: "books", severity: "critical" },
    exp_annotations: { summary: "The target of books moved outside the gate in the last day." },
  };
  const scenario = {
    interval: "1m",
    input_series: [series("books", 1), series("quiet", 0)],
    alert_rule_test: [
      { alertname: "GateBypassed", eval_time: "1m", exp_alerts: [alert] },
      { alertname: "GateBypassed", eval_time: "25h", exp_alerts: [] },
    ],
  };
  const file = join(scratch(), "test.yml");
  writeFileSync(file, JSON.stringify({ rule_files: [RULES], tests: [scenario] }));
  promtool(["test", "rules", file]);
});
