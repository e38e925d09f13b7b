import { AsyncLocalStorage } from "node:async_hooks";
import { ClusterPool } from "../../../src/cluster/pool.ts";
import type { Scheduler } from "../scheduler.ts";
import type { SimulatedCluster } from "./cluster.ts";
import { simulatedDependencies } from "./dependencies.ts";
import type { Command, Judge } from "./judge.ts";

export interface Faults {
  faultRate: number;
  crashRate: number;
  mutationRate: number;
  denied: string[];
  /** The longest wait between a plan and its apply. */
  planAgeMs: number;
}

export const NO_FAULTS: Faults = { faultRate: 0, crashRate: 0, mutationRate: 0, denied: [], planAgeMs: 0 };

export interface Bed {
  scheduler: Scheduler;
  cluster: SimulatedCluster;
  judge: Judge;
}

/** One provider process, which may die at any request. */
export class ProviderProcess {
  readonly crashed: Promise<string>;
  readonly #clusters: ClusterPool;
  /** Only a process that several resources share needs this, which slows every promise down. */
  readonly #commands: AsyncLocalStorage<Command> | undefined;
  #command: Command;
  #crash: (outcome: string) => void;
  #isDead = false;

  constructor(
    private readonly bed: Bed,
    caller: string,
    private readonly faults: Faults,
    isShared = false,
  ) {
    this.crashed = new Promise((resolve) => {
      this.#crash = resolve;
    });
    this.#commands = isShared ? new AsyncLocalStorage() : undefined;
    const command = () => this.#commands?.getStore() ?? this.#command;
    this.#clusters = new ClusterPool(simulatedDependencies({ ...bed, ...faults, caller, command, step: this.step }));
  }

  /** Never resolves once the process has crashed. */
  step = async (): Promise<void> => {
    const { scheduler } = this.bed;
    await scheduler.sleep(1 + scheduler.upTo(40));
    this.#isDead ||= scheduler.chance(this.faults.crashRate);
    if (!this.#isDead) return;
    this.#crash("crashed");
    await new Promise(() => {});
  };

  call<T>(command: Command, warn: (message) => void, handler: (call) => Promise<T>): Promise<T> {
    const call = {
      client: { executable: "", environment: {}, clusters: this.#clusters },
      signal: new AbortController().signal,
      warn,
    };
    this.#command = command;
    return this.#commands ? this.#commands.run(command, handler, call) : handler(call);
  }

  end(): void {
    this.#commands?.disable();
  }
}
