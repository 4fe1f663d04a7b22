import { defineConfig } from "vitest/config";

const NEED_CHROMIUM = ["e2e/{browser,console}*.test.ts"];

const NEED_MOTO = ["e2e/{clouds,moto}*.test.ts"];

const PACKAGE = ["e2e/package.test.ts"];

export default defineConfig({
  test: {
    // Each file runs a whole local Cloudflare, which keeps two cores busy.
    fileParallelism: false,
    globalSetup: "support/shared-folder.ts",
    testTimeout: 240_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
    projects: [
      {
        extends: true,
        test: {
          name: "e2e",
          include: ["e2e/**/*.test.ts"],
          exclude: [...NEED_CHROMIUM, ...NEED_MOTO, ...PACKAGE],
        },
      },
      { extends: true, test: { name: "browser", include: NEED_CHROMIUM } },
      { extends: true, test: { name: "clouds", include: NEED_MOTO } },
      { extends: true, test: { name: "package", include: PACKAGE } },
      { extends: true, test: { name: "servers", include: ["servers/*.test.ts"], maxConcurrency: 10 } },
      // Each step rests on the one before, so the first failure ends it.
      {
        extends: true,
        test: {
          name: "hosting",
          include: ["hosting/*.test.ts"],
          testTimeout: 600_000,
          hookTimeout: 600_000,
          bail: 1,
        },
      },
      { extends: true, test: { name: "bench", include: ["bench/*.test.ts"], testTimeout: 600_000 } },
    ],
  },
});
