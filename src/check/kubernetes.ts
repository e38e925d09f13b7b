import { type Instance, text } from "./state.ts";

/** By the name of the chart. */
const CONTROLLERS = new Map([
  ["karpenter", "Karpenter"],
  ["aws-load-balancer-controller", "the load balancer controller"],
  ["aws-ebs-csi-driver", "the EBS driver"],
  ["argo-cd", "Argo CD"],
  ["flux2", "Flux"],
  ["flux-operator", "Flux"],
]);

/** The kinds whose deletion leaves a controller with work to do. */
const WORKLOAD_KINDS = new Set([
  ...["Namespace", "Service", "Ingress", "Gateway", "TargetGroupBinding", "PersistentVolumeClaim"],
  ...["NodePool", "NodeClass", "EC2NodeClass", "Application", "ApplicationSet", "Kustomization", "HelmRelease"],
]);

export function isKubernetesObject({ block }: Instance): boolean {
  return /^(kubernetes_|kubectl_manifest$|helm_release$|flux_bootstrap_git$)/.test(block.type);
}

/** The controller that a release installs, if it is one that holds finalizers. */
export function controllerIn(object: Instance): string | undefined {
  if (object.block.type === "flux_bootstrap_git") return "Flux";
  if (object.block.type !== "helm_release") return undefined;
  const chart = text(object, "metadata.chart") ?? text(object, "chart")?.split("/").at(-1);
  return CONTROLLERS.get(chart ?? "");
}

export function isWorkload(object: Instance): boolean {
  const type = object.block.type.replace(/_v\d+$/, "");
  if (type === "kubernetes_service") return text(object, "spec.type") === "LoadBalancer";
  if (type === "kubernetes_manifest") return WORKLOAD_KINDS.has(text(object, "manifest.value.kind") ?? "");
  if (type === "kubectl_manifest") return WORKLOAD_KINDS.has(text(object, "kind") ?? "");
  return /^(helm_release|kubernetes_(namespace|ingress|persistent_volume_claim))$/.test(type);
}
