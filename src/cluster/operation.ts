import { type Aws, type ClusterDescription, failedWith } from "../aws/index.ts";
import { type Endpoint, hasStatus, type KubernetesApi, type ProbeOptions } from "../kubernetes/index.ts";
import { jittered } from "../support/clock.ts";
import { formatDuration, MINUTE, SECOND } from "../support/duration.ts";
import type { UserError } from "../support/user-error.ts";
import { adviceFor, type Situation } from "./advice.ts";
import {
  AttemptError,
  BRIEFLY,
  type FailureKind,
  NEVER,
  NOT_YET,
  type Stage,
  toAttemptError,
} from "./attempt-error.ts";
import type { Cluster } from "./cluster.ts";
import { isNew, parseHost } from "./description.ts";
import { explain } from "./explain.ts";
import { uidOf } from "./identity.ts";
import { inARow } from "./in-a-row.ts";
import { RetryError, retry } from "./retry.ts";
import { RightsWait } from "./rights.ts";

export interface OperationOptions {
  readonly signal: AbortSignal;
  /** Without it: twenty minutes, or two for a settled cluster. */
  readonly timeoutMs?: number;
  /** The argument that sets the timeout, to name in an error. */
  readonly timeoutName?: string;
  readonly accessGraceMs?: number;
  /** Without it, the API must accept the token, and the work finds out whether the caller has the rights for it. */
  readonly waitFor?: "api" | "access" | "admin";
  readonly waitForCreation?: boolean;
  readonly expectedEndpoint?: string;
  /** The work only reads, in a run that changes no cluster: a recent description will do, and the read is its own probe. */
  readonly isRefresh?: boolean;
  /** Told of each stage as an attempt reaches it. */
  onStage?(stage: Stage): void;
}

/** A cluster that is answering, for the length of one attempt. */
export interface ClusterConnection {
  readonly cluster: Cluster;
  readonly description: ClusterDescription;
  readonly api: KubernetesApi;
  readonly aws: Aws;
  readonly signal: AbortSignal;
}

/** Sees each description first. A reason ends the operation without touching Kubernetes. */
export type Skip<Reason extends string> = (
  description: ClusterDescription | undefined,
  aws: Aws,
) => Reason | undefined | Promise<Reason | undefined>;

export type Outcome<T, Reason extends string> =
  | { readonly skipped: Reason; readonly description: ClusterDescription | undefined }
  | { readonly skipped: undefined; readonly description: ClusterDescription; readonly result: T };

const DEFAULT_ACCESS_GRACE_MS = MINUTE;
const DEFAULT_TIMEOUT_MS = 20 * MINUTE;
const SETTLED_TIMEOUT_MS = 2 * MINUTE;
const LOG_WARNING_AFTER_MS = MINUTE;
const REDESCRIBE_MS = 3 * SECOND;
const REFRESH_DESCRIPTION_MS = 30 * SECOND;
const REPEAT_PROBE_MS = 250;
const REPEAT_SETTLED_PROBE_MS = 750;
const SAY_NOTHING_OF_ACCESS: readonly FailureKind[] = [
  "conflict",
  "busy",
  "aws-unavailable",
  "not-admin",
  "webhook-down",
];

/** The way to one cluster under one deadline. Work that fails on the way is tried again from its start. */
export class ClusterOperation {
  /** What EKS said last, for reporting on a cluster that never answered. */
  description: ClusterDescription | undefined;
  /** Set by a wait for rights that ran out, which is no failure. */
  warning: UserError | undefined;
  private readonly started: number;
  private readonly rights: RightsWait;
  /** Decided at first sight, so that a cluster which turns ACTIVE during the wait does not cut it short. */
  private adaptiveTimeoutMs: number | undefined;
  private describeAt = 0;
  private hasFailed = false;
  private failingSince: number | undefined;
  private warnedOf: AttemptError | undefined;
  private stage: Stage = "describe";

  constructor(
    readonly cluster: Cluster,
    private readonly options: OperationOptions,
  ) {
    this.started = cluster.dependencies.clock.now();
    this.rights = new RightsWait(cluster, this.accessGraceMs);
  }

  get deadline(): number {
    return this.started + (this.options.timeoutMs ?? this.adaptiveTimeoutMs ?? DEFAULT_TIMEOUT_MS);
  }

  /** What the advice for a failure depends on. */
  private get situation(): Situation {
    const { waitForCreation, expectedEndpoint } = this.options;
    return { cluster: this.cluster, description: this.description, waitForCreation, expectedEndpoint };
  }

  private get accessGraceMs(): number {
    return this.options.accessGraceMs ?? DEFAULT_ACCESS_GRACE_MS;
  }

  /** Waits for the API, then does `work`. Throws a UserError when it gives up. */
  run<T>(work: (connection: ClusterConnection) => Promise<T>): Promise<T> {
    return this.withRetries(async (signal) => work(await this.connect(await this.describe(signal), signal)));
  }

  runUnless<T, Reason extends string>(
    skip: Skip<Reason>,
    work: (connection: ClusterConnection) => Promise<T>,
  ): Promise<Outcome<T, Reason>> {
    return this.withRetries<Outcome<T, Reason>>(async (signal) => {
      const description = await this.describe(signal);
      const skipped = await skip(description, this.cluster.aws(signal));
      if (skipped) return { skipped, description };
      const connection = await this.connect(description, signal);
      return { skipped: undefined, description: connection.description, result: await work(connection) };
    });
  }

  /** What EKS says now, with the same retries and errors. Undefined means that the cluster is gone. */
  findCluster(): Promise<ClusterDescription | undefined> {
    return this.withRetries((signal) => {
      this.enter("describe");
      return this.cluster.describe(signal);
    });
  }

  /** Does work that needs only AWS, with the same retries and errors. */
  runInAws<T>(work: (aws: Aws) => Promise<T>, stage: Stage = "request"): Promise<T> {
    return this.withRetries((signal) => {
      this.enter(stage);
      return work(this.cluster.aws(signal));
    });
  }

  private async connect(found: ClusterDescription | undefined, signal: AbortSignal): Promise<ClusterConnection> {
    const { cluster } = this;
    const { description, endpoint } = this.requireServing(found);
    const api = await cluster.api(description, endpoint, signal);
    await this.probe(api, description, signal);
    if (this.options.waitFor === "access" || this.options.waitFor === "admin") {
      this.enter("access");
      const probe = { api, description, signal, isSettled: !this.hasFailed && this.isOld(description) };
      if (this.options.waitFor === "admin") await this.rights.requireAdmin(probe);
      else this.warning = await this.rights.waitWhileFresh(probe, this.deadline);
    }
    this.enter("request");
    return { cluster, description, api, aws: cluster.aws(signal), signal };
  }

  private async withRetries<T>(attempt: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { cluster, options } = this;
    const { clock, log } = cluster.dependencies;
    const onFailure = (failure: AttemptError, hasChanged: boolean): void => {
      if (hasChanged) log("Attempt failed", { cluster: cluster.name, stage: failure.stage, cause: failure.message });
      this.logIfStuck(failure);
      this.recoverFrom(failure);
    };
    try {
      return await retry({ clock, signal: options.signal, deadline: () => this.deadline, onFailure }, (signal) =>
        attempt(signal).catch((thrown) => {
          // A pause between probes rejects with the bare reason when the deadline falls within it.
          if (signal.aborted && thrown === signal.reason)
            throw new AttemptError("unhealthy", this.stage, "too few answers in a row", NOT_YET);
          throw toAttemptError(thrown, this.stage, this.accessGraceMs);
        }),
      );
    } catch (error) {
      if (!(error instanceof RetryError)) throw error;
      const limit = `${formatDuration(this.deadline - this.started)}${options.timeoutName ? ` (${options.timeoutName})` : ""}`;
      throw await explain(error.failure, this.situation, error.timedOut ? limit : undefined, options.signal);
    }
  }

  /** Terraform shows only "Still reading" until the call ends, so the log is the one place to say why. */
  private logIfStuck(failure: AttemptError): void {
    if (failure.kind === "creating" || failure.kind === "absent") return;
    const { clock, log } = this.cluster.dependencies;
    this.failingSince ??= clock.now();
    if (clock.now() - this.failingSince < LOG_WARNING_AFTER_MS || failure.kind === this.warnedOf?.kind) return;
    this.warnedOf = failure;
    const { reason, nextStep } = adviceFor(failure, this.situation);
    const timeLeft = formatDuration(Math.max(0, this.deadline - clock.now()));
    log(
      `Still waiting. ${reason} ${nextStep}`,
      { stage: failure.stage, cause: failure.message, time_left: timeLeft },
      "warn",
    );
  }

  private recoverFrom({ kind, stage }: AttemptError): void {
    if (stage === "describe" || stage === "status") this.describeAt = 0;
    if (kind === "unauthorized") this.rights.noteRefusal();
    if (SAY_NOTHING_OF_ACCESS.includes(kind)) return;
    this.hasFailed = true;
    this.cluster.forgetAccess();
  }

  private async describe(signal: AbortSignal): Promise<ClusterDescription | undefined> {
    const { clock } = this.cluster.dependencies;
    this.enter("describe");
    if (this.description && clock.now() < this.describeAt) return this.description;
    const mayReuse = this.options.isRefresh && !this.hasFailed;
    try {
      this.description = await this.cluster.describe(signal, mayReuse ? REFRESH_DESCRIPTION_MS : 0);
    } catch (error) {
      // A throttled second look must not hold up a cluster that we know to be serving.
      if (!this.description || this.describeAt === 0 || signal.aborted || !failedWith(error, "transient")) throw error;
    }
    const isSettled = this.description?.status === "ACTIVE" && this.isOld(this.description);
    this.adaptiveTimeoutMs ??= isSettled ? SETTLED_TIMEOUT_MS : DEFAULT_TIMEOUT_MS;
    this.describeAt = clock.now() + jittered(clock, REDESCRIBE_MS);
    return this.description;
  }

  private requireServing(description: ClusterDescription | undefined): {
    description: ClusterDescription;
    endpoint: Endpoint;
  } {
    const { waitForCreation, expectedEndpoint } = this.options;
    if (!description)
      throw new AttemptError("absent", "describe", "the cluster does not exist", waitForCreation ? NOT_YET : BRIEFLY);
    this.enter("status");
    const cause = `the cluster is ${description.status}`;
    if (description.status === "DELETING") throw new AttemptError("deleting", "status", cause, NEVER);
    if (description.status === "FAILED") throw new AttemptError("failed", "status", cause, NEVER);
    if (description.status !== "ACTIVE" && description.status !== "UPDATING")
      throw new AttemptError("creating", "status", cause, NOT_YET);

    const endpoint = this.cluster.endpoint(description);
    if (!endpoint)
      throw new AttemptError("creating", "status", `${cause}, but has no endpoint or certificate yet`, NOT_YET);
    if (expectedEndpoint && parseHost(expectedEndpoint)?.host !== parseHost(description.endpoint ?? "")?.host) {
      const mismatch = `its endpoint is ${description.endpoint}, not ${expectedEndpoint}`;
      throw new AttemptError("other-endpoint", "status", mismatch, waitForCreation ? NOT_YET : BRIEFLY);
    }
    return { description, endpoint };
  }

  private async probe(api: KubernetesApi, description: ClusterDescription, signal: AbortSignal): Promise<void> {
    const { cluster, options } = this;
    const uid = uidOf(description);
    const isSettled = !this.hasFailed && this.isOld(description);
    if (cluster.confirmedUid === uid || (isSettled && options.isRefresh)) return;

    const newConnection = !isSettled;
    const repeatAfterMs = isSettled ? REPEAT_SETTLED_PROBE_MS : REPEAT_PROBE_MS;
    const onStage: ProbeOptions["onStage"] = (stage) => options.onStage?.(stage === "reply" ? "health" : stage);
    await inARow(cluster.dependencies.clock, isSettled, signal, async () => {
      this.stage = "health";
      await this.checkHealth(api, { newConnection, repeatAfterMs, onStage });
      if (options.waitFor === "api") return true;
      this.enter("access");
      await api.whoAmI({ newConnection });
      return true;
    });
    if (options.waitFor !== "api") cluster.confirmedUid = uid;
  }

  private async checkHealth(api: KubernetesApi, probe: ProbeOptions): Promise<void> {
    try {
      await api.checkHealth("anonymous", probe);
    } catch (error) {
      // A gateway in front of the API may answer no anonymous request at all.
      if (!this.cluster.override || this.options.waitFor === "api" || !hasStatus(error, 401, 403)) throw error;
      await api.checkHealth("caller", probe);
    }
  }

  private isOld(description: ClusterDescription): boolean {
    return !isNew(description, this.started);
  }

  private enter(stage: Stage): void {
    this.stage = stage;
    this.options.onStage?.(stage);
  }
}
