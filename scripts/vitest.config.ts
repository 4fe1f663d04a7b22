import { defineConfig } from "vitest/config";

export default defineConfig({ test: { testTimeout: 60_000, unstubEnvs: true, restoreMocks: true } });
