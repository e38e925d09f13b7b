import { type Aws, type ClusterDescription, failedWith } from "../aws/index.ts";
import { type Endpoint, hasStatus, type KubernetesApi, type ProbeOptions } from "../kubernetes/index.ts";
import { jittered } from "../support/clock.ts";
import { MINUTE, SECOND } from "../support/duration.ts";
import type { UserError } from "../support/user-error.ts";
import type { Situation } from "./advice.ts";
import { AttemptError, type FailureKind, NEVER, NOT_YET, SHORT_RETRY_MS } from "./attempt-error.ts";
import { AwsOperation, type AwsOperationOptions, DEFAULT_TIMEOUT_MS } from "./aws-operation.ts";
import type { Cluster } from "./cluster.ts";
import { passesConsecutively } from "./consecutive.ts";
import { isNew, parseHost } from "./description.ts";
import { uidOf } from "./identity.ts";
import { RightsWait } from "./rights.ts";

export interface OperationOptions extends AwsOperationOptions {
  /** Without it, the API must accept the token, and the work finds out whether the caller has the rights for it. */
  readonly waitFor?: "api" | "access" | "admin";
  readonly waitForCreation?: boolean;
  readonly expectedEndpoint?: string;
  /** The work only reads, in a run that changes no cluster: a recent description will do, and the read is its own probe. */
  readonly isRefresh?: boolean;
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

const SETTLED_TIMEOUT_MS = 2 * MINUTE;
const REDESCRIBE_MS = 3 * SECOND;
const REFRESH_DESCRIPTION_MS = 30 * SECOND;
const REPEAT_PROBE_MS = 250;
const REPEAT_SETTLED_PROBE_MS = 750;
const UNRELATED_TO_ACCESS: readonly FailureKind[] = [
  "conflict",
  "busy",
  "aws-unavailable",
  "not-admin",
  "webhook-down",
];

/** Work on one cluster's Kubernetes API, under one deadline. */
export class ClusterOperation extends AwsOperation<Cluster, OperationOptions> {
  /** What EKS said last, for reporting on a cluster that never answered. */
  description: ClusterDescription | undefined;
  /** Set by a wait for rights that ran out, which is no failure. */
  warning: UserError | undefined;
  private readonly rights: RightsWait;
  private describeAt = 0;
  private hasFailed = false;

  constructor(
    readonly cluster: Cluster,
    options: OperationOptions,
  ) {
    super(cluster, options);
    this.rights = new RightsWait(cluster, this.accessGraceMs);
  }

  protected override get situation(): Situation {
    const { waitForCreation, expectedEndpoint } = this.options;
    return { cluster: this.cluster, description: this.description, waitForCreation, expectedEndpoint };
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

  protected override recoverFrom({ kind, stage }: AttemptError): void {
    if (stage === "describe" || stage === "status") this.describeAt = 0;
    if (kind === "unauthorized") this.rights.noteRefusal();
    if (UNRELATED_TO_ACCESS.includes(kind)) return;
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
    // Decided at first sight, so that a cluster which turns ACTIVE during the wait does not cut it short.
    this.defaultTimeoutMs ??= isSettled ? SETTLED_TIMEOUT_MS : DEFAULT_TIMEOUT_MS;
    this.describeAt = clock.now() + jittered(clock, REDESCRIBE_MS);
    return this.description;
  }

  private requireServing(description: ClusterDescription | undefined): {
    description: ClusterDescription;
    endpoint: Endpoint;
  } {
    const { waitForCreation, expectedEndpoint } = this.options;
    if (!description)
      throw new AttemptError(
        "absent",
        "describe",
        "the cluster does not exist",
        waitForCreation ? NOT_YET : SHORT_RETRY_MS,
      );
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
      throw new AttemptError("other-endpoint", "status", mismatch, waitForCreation ? NOT_YET : SHORT_RETRY_MS);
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
    await passesConsecutively(cluster.dependencies.clock, isSettled, signal, async () => {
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
}
