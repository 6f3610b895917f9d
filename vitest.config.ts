import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    testTimeout: 90_000,
    hookTimeout: 90_000,
    projects: [
      { extends: true, test: { name: "core", include: ["test/**/*.test.ts"], exclude: ["test/services/**"] } },
      { extends: true, test: { name: "services", include: ["test/services/**/*.test.ts"] } },
    ],
  },
});
