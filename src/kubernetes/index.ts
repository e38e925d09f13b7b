export {
  type ConfigMap,
  KubernetesApi,
  type NodeSummary,
  type ObjectKey,
  type ProbeOptions,
  type UserInfo,
} from "./api.ts";
export {
  type AdmissionFailure,
  ConnectionError,
  type ConnectionStage,
  hasStatus,
  type StatusDetails,
  StatusError,
} from "./errors.ts";
export type * from "./types.ts";
