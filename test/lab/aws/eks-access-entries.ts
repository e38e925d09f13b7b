import { denial, refusalOf } from "./authorization/authorize.ts";
import { CLUSTER, clusterOf, names, type Routes } from "./eks-common.ts";
import { describeAccessEntry, describePolicies } from "./eks-descriptions.ts";
import type { Call } from "./service.ts";

const ENTRY = `${CLUSTER}/access-entries/:principalArn`;

export const ACCESS_ENTRY_ROUTES: Routes = {
  ListAccessEntries: [`GET ${CLUSTER}/access-entries`, listAccessEntries],
  CreateAccessEntry: [`POST ${CLUSTER}/access-entries`, createAccessEntry],
  DescribeAccessEntry: [`GET ${ENTRY}`, entryReply],
  UpdateAccessEntry: [`POST ${ENTRY}`, updateAccessEntry],
  DeleteAccessEntry: [`DELETE ${ENTRY}`, deleteAccessEntry],
  ListAssociatedAccessPolicies: [`GET ${ENTRY}/access-policies`, listPolicies],
  AssociateAccessPolicy: [`POST ${ENTRY}/access-policies`, associatePolicy],
  DisassociateAccessPolicy: [`DELETE ${ENTRY}/access-policies/:policyArn`, disassociatePolicy],
};

function listAccessEntries(call: Call) {
  const entries = clusterOf(call).accessEntries.list();
  return names(
    call,
    "accessEntries",
    entries.map(({ principal }) => principal.arn),
  );
}

function entryReply(call: Call) {
  const cluster = clusterOf(call);
  return { accessEntry: describeAccessEntry(cluster, cluster.accessEntries.get(call.params.principalArn)) };
}

async function createAccessEntry(call: Call) {
  const { principalArn, type, username, kubernetesGroups: groups, tags } = call.params;
  const refusal = ["EC2_LINUX", "EC2_WINDOWS"].includes(type) && (await refusalOf(call, "iam:PassRole", principalArn));
  if (refusal) throw denial("json", call.session, refusal);
  clusterOf(call).accessEntries.create(principalArn, { type, username, groups, tags });
  return entryReply(call);
}

function updateAccessEntry(call: Call) {
  const { principalArn, username, kubernetesGroups: groups } = call.params;
  clusterOf(call).accessEntries.update(principalArn, { username, groups });
  return entryReply(call);
}

function deleteAccessEntry(call: Call) {
  clusterOf(call).accessEntries.delete(call.params.principalArn);
  return {};
}

function listPolicies(call: Call) {
  const cluster = clusterOf(call);
  const { principalArn, nextToken: token, maxResults } = call.params;
  const policies = describePolicies(cluster, cluster.accessEntries.get(principalArn));
  const { items, nextToken } = call.page(policies, ({ policyArn }) => policyArn, token, maxResults);
  return { clusterName: cluster.name, principalArn, associatedAccessPolicies: items, nextToken };
}

function associatePolicy(call: Call) {
  const cluster = clusterOf(call);
  const { accessEntries } = cluster;
  const { principalArn, policyArn, accessScope } = call.params;
  accessEntries.associate(principalArn, accessEntries.policyNamed(policyArn), accessScope);
  const policies = describePolicies(cluster, accessEntries.get(principalArn));
  return {
    clusterName: cluster.name,
    principalArn,
    associatedAccessPolicy: policies.find((each) => each.policyArn === policyArn),
  };
}

function disassociatePolicy(call: Call) {
  const { accessEntries } = clusterOf(call);
  accessEntries.disassociate(call.params.principalArn, accessEntries.policyNamed(call.params.policyArn));
  return {};
}
