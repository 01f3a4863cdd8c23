import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import type { Reporter } from "vitest/node";

const project = (name: string, test: object) => ({
  extends: true as const,
  test: { name, include: [`test/${name}/**/*.test.ts`], ...test },
});

/** A price list that the developer has fetched must not change what the tests expect. */
const NO_FETCHED_PRICES = { XDG_CACHE_HOME: fileURLToPath(new URL("test/no-cache", import.meta.url)) };

/** A test skips when its program or data is missing. In CI that would turn it off unseen. */
const failOnSkip: Reporter = {
  onTestRunEnd(modules) {
    for (const test of modules.flatMap((module) => [...module.children.allTests("skipped")])) {
      console.error(`Skipped, which CI does not allow: ${test.module.relativeModuleId} > ${test.fullName}`);
      process.exitCode = 1;
    }
  },
};

export default defineConfig({
  define: { DIST_DIR: JSON.stringify(fileURLToPath(new URL("dist", import.meta.url))) },
  test: {
    testTimeout: 60_000,
    hookTimeout: 180_000,
    // These tests mostly wait for child processes, so they can use every core.
    maxWorkers: "100%",
    reporters: process.env.CI === "true" && process.platform === "linux" ? ["default", failOnSkip] : ["default"],
    projects: [
      project("unit", { env: NO_FETCHED_PRICES }),
      project("cli", { env: NO_FETCHED_PRICES }),
      project("extra", { env: NO_FETCHED_PRICES }),
      project("windows", { env: NO_FETCHED_PRICES }),
      // A browser and an editor fill a small machine, so these run alone, after the rest. Their files are not isolated,
      // so that each worker starts one editor, and works while the other waits.
      project("editor", { maxWorkers: 2, isolate: false, testTimeout: 180_000, sequence: { groupOrder: 1 } }),
    ],
  },
});
