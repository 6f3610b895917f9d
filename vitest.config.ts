import { defineConfig } from "vitest/config";

const shared = { env: { GATE_LOG: process.env.GATE_LOG ?? "silent" }, testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // Most of a test's time is spent waiting for git.
    maxWorkers: "100%",
    projects: [
      { test: { ...shared, name: "core", include: ["test/**/*.test.ts"], exclude: ["test/services/**"] } },
      { test: { ...shared, name: "services", include: ["test/services/**/*.test.ts"] } },
    ],
  },
});
