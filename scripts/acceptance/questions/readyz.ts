import { describeCluster } from "../../../src/aws/eks.ts";
import type { Kubernetes } from "../kubernetes.ts";
import type { Answer } from "../results.ts";
import type { Suite } from "../suite.ts";

export async function tryAnonymousReadyz({ aws, name }: Suite, kubernetes: Kubernetes): Promise<Answer> {
  const { status } = await kubernetes.anonymously("/readyz");
  return { seen: [`Version ${(await describeCluster(aws, name))?.version} answered ${status}.`] };
}
