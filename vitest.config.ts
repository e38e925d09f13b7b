import { defineConfig } from "vitest/config";
import { LongestFirst } from "./test/support/longest-first.ts";

export default defineConfig({
  test: {
    // More than there are cores, since a test spends much of its time waiting.
    maxWorkers: 4,
    sequence: { sequencer: LongestFirst },
    projects: [
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], isolate: false, testTimeout: 30_000 } },
      {
        test: {
          name: "cli",
          include: ["test/cli/**/*.test.ts", "test/lab/**/*.test.ts"],
          globalSetup: "test/support/global-setup.ts",
          // A worker keeps its API servers and its running providers from one file to the next.
          isolate: false,
          testTimeout: 120_000,
          hookTimeout: 60_000,
          // After the unit tests, which would get little of the CPU beside so many programs.
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
