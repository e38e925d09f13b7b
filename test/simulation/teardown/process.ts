import { setMaxListeners } from "node:events";
import { ClusterPool } from "../../../src/cluster/pool.ts";
import { ACCOUNT } from "./account.ts";
import { type Process, simulatedDependencies } from "./dependencies.ts";

export const CALM = {
  faultRate: 0,
  crashRate: 0,
  flickerRate: 0,
  denied: [],
  hanging: [],
  latencyMs: 0,
  outages: {},
  intercepted: [],
  callerAccount: ACCOUNT,
  timeout: "1m",
  retainedVolumeIds: [],
};

type World = Pick<Process, "scheduler" | "account" | "judge" | "ignoresFilters">;

/** One provider process. `outcome` is what `work` gives, or "crashed", and `warnings` is the text of each by summary. */
export async function runProcess(world: World, weather: typeof CALM, work: (call: object) => Promise<string>) {
  const { scheduler, account, judge, ignoresFilters } = world;
  let crash = (_outcome: string) => {};
  const crashed = new Promise<string>((resolve) => {
    crash = resolve;
  });
  let isOver = false;
  const step = async () => {
    await scheduler.sleep(10 * (1 + scheduler.upTo(4)));
    isOver ||= scheduler.chance(weather.crashRate);
    if (!isOver) return;
    crash("crashed");
    await new Promise(() => {});
  };
  const isClusterUnseen = weather.callerAccount !== ACCOUNT;
  const process = { ...weather, scheduler, account, judge, step, ignoresFilters, isClusterUnseen };
  const warnings: Record<string, string> = {};
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  const clusters = new ClusterPool(simulatedDependencies(process));
  const call = {
    client: {
      executable: "",
      environment: {},
      runId: `run at ${scheduler.time}`,
      retainedVolumeIds: new Set(weather.retainedVolumeIds),
      clusters,
    },
    signal,
    warn: ({ summary, detail }) => (warnings[summary] = detail),
  };
  const outcome = await Promise.race([work(call), crashed]);
  isOver = true;
  return { outcome, warnings };
}
