import { setTimeout as sleep } from "node:timers/promises";
import type { CoreV1EventList, V1Deployment, V1Pod } from "@kubernetes/client-node";
import { listAccessEntries } from "../../../src/aws/access-entries.ts";
import type { Kubernetes } from "../kubernetes.ts";
import type { Answer } from "../results.ts";
import { roleArn, type Suite, until } from "../suite.ts";

const NAMESPACE = "/api/v1/namespaces/default";
const POD = "on-fargate";

export async function tryFargatePod(suite: Suite, kubernetes: Kubernetes): Promise<Answer> {
  const role = roleArn(suite, "fargate");
  const entry = (await listAccessEntries(suite.aws, suite.name)).find(({ principalArn }) => principalArn === role);
  const mapped = (await kubernetes.roleEntries()).filter(({ rolearn }) => rolearn === role);
  const made = `For the profile, EKS made ${entry ? `a ${entry.type}` : "no"} access entry and ${mapped.length > 0 ? "an" : "no"} aws-auth entry.`;
  if (entry?.type !== "FARGATE_LINUX") return { seen: [made], unsettled: "There was no such access entry to try." };

  await kubernetes.editRoleEntries((entries) => entries.filter(({ rolearn }) => rolearn !== role));
  try {
    await sleep(suite.timing.settleMs, undefined, { signal: suite.interrupt });
    const { seen, unsettled } = await runPod(suite, kubernetes);
    return { seen: [made, ...seen], unsettled };
  } finally {
    await kubernetes.request("DELETE", `${NAMESPACE}/pods/${POD}`);
    await kubernetes.editRoleEntries((entries) => [...entries, ...mapped]);
  }
}

async function runPod(suite: Suite, kubernetes: Kubernetes): Promise<Answer> {
  // The cluster's own DNS image can be pulled in every region and partition.
  const dns = await kubernetes.must<V1Deployment>("GET", "/apis/apps/v1/namespaces/kube-system/deployments/coredns");
  const containers = [{ name: "any", image: dns.spec?.template.spec?.containers[0]?.image, args: ["-version"] }];
  const metadata = { name: POD, labels: { compute: "fargate" } };
  await kubernetes.must("POST", `${NAMESPACE}/pods`, { metadata, spec: { containers, restartPolicy: "Never" } });

  const hasStarted = async (): Promise<boolean> => {
    const { spec, status } = await kubernetes.must<V1Pod>("GET", `${NAMESPACE}/pods/${POD}`);
    const { running, terminated } = status?.containerStatuses?.[0]?.state ?? {};
    return Boolean(spec?.nodeName?.startsWith("fargate-") && (running || terminated));
  };
  if (await until(suite, hasStarted, suite.timing.podMs))
    return { seen: ["With the access entry alone, a pod started."] };

  const events = await kubernetes.must<CoreV1EventList>(
    "GET",
    `${NAMESPACE}/events?fieldSelector=involvedObject.name=${POD}`,
  );
  const messages = [...new Set(events.items.map(({ reason, message }) => `${reason}: ${message}`))];
  const seen = ["With the access entry alone, a pod did not start.", ...messages];
  if (messages.some((message) => message.includes("not found in auth config"))) return { seen };
  return {
    seen,
    unsettled: messages.length > 0 ? "Its events do not blame the missing mapping." : "No scheduler took up the pod.",
  };
}
