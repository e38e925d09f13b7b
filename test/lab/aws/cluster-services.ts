import { autoScaling } from "./auto-scaling.ts";
import { eks } from "./eks.ts";
import { eventBridge } from "./event-bridge.ts";
import { iam } from "./iam.ts";
import type { Service } from "./service.ts";
import { sqs } from "./sqs.ts";
import { ssm } from "./ssm.ts";
import { sts } from "./sts.ts";

/** What a cluster, its node groups and Karpenter need besides a network, by the name that a request is signed for. */
export const CLUSTER_SERVICES: Record<string, Service> = {
  autoscaling: autoScaling,
  eks,
  events: eventBridge,
  iam,
  sqs,
  ssm,
  sts,
};
