import { defineConfig } from "vitest/config";
import { LongestFirst } from "./test/support/longest-first.ts";

const SLOW = "test/**/*.slow.test.ts";
const EVERY_TEST = {
  // A worker keeps its API servers and its running providers from one file to the next.
  isolate: false,
  // These limits only end a hang, so a busy machine must fit within them.
  testTimeout: 3_600_000,
  hookTimeout: 600_000,
  expect: { poll: { timeout: 120_000 } },
};

export default defineConfig({
  test: {
    // More than there are cores, since a test spends much of its time waiting.
    maxWorkers: 4,
    sequence: { sequencer: LongestFirst },
    globalSetup: "test/support/global-setup.ts",
    projects: [
      {
        test: {
          ...EVERY_TEST,
          name: "quick",
          include: ["test/**/*.test.ts"],
          exclude: [SLOW],
          env: { LAB_CLI: "terraform-any" },
        },
      },
      { test: { ...EVERY_TEST, name: "slow", include: [SLOW] } },
    ],
  },
});
