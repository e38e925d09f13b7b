import { randomBytes } from "node:crypto";
import type { Cluster } from "../cluster/cluster.ts";
import { CLUSTER, clusterOf, type Routes } from "./eks-common.ts";
import { inUse, notFound } from "./errors.ts";
import type { Call, Params } from "./service.ts";
import { stateOf } from "./state.ts";

interface Association {
  arn: string;
  tags: Record<string, string>;
  details: Params;
}

const ALL = `${CLUSTER}/pod-identity-associations`;
const ONE = `${ALL}/:associationId`;

export const podIdentitiesOf = stateOf<Map<string, Association>, Cluster>(() => new Map());

/** An association is only a record, since pods never run. */
export const POD_IDENTITY_ROUTES: Routes = {
  CreatePodIdentityAssociation: [`POST ${ALL}`, create],
  DescribePodIdentityAssociation: [`GET ${ONE}`, (call) => reply(associationOf(call))],
  UpdatePodIdentityAssociation: [`POST ${ONE}`, update],
  DeletePodIdentityAssociation: [`DELETE ${ONE}`, remove],
};

function associationOf(call: Call): Association {
  const association = podIdentitiesOf(clusterOf(call)).get(call.params.associationId);
  if (!association) throw notFound(`Association ${call.params.associationId} not found.`);
  return association;
}

function create(call: Call) {
  const cluster = clusterOf(call);
  const { cluster: clusterName, clientRequestToken: _, tags = {}, ...settings } = call.params;
  const isTaken = [...podIdentitiesOf(cluster).values()].some(
    ({ details }) => details.namespace === settings.namespace && details.serviceAccount === settings.serviceAccount,
  );
  if (isTaken) throw inUse("Association already exists.");
  const associationId = `a-${randomBytes(9).toString("hex").slice(1)}`;
  const arn = cluster.childArn("podidentityassociation", associationId);
  const association = { arn, tags, details: { disableSessionTags: false, ...settings, clusterName, associationId } };
  podIdentitiesOf(cluster).set(associationId, association);
  return reply(association);
}

function update(call: Call) {
  const association = associationOf(call);
  const { cluster: _name, clientRequestToken: _token, ...settings } = call.params;
  Object.assign(association.details, settings);
  return reply(association);
}

function remove(call: Call) {
  const association = associationOf(call);
  podIdentitiesOf(clusterOf(call)).delete(call.params.associationId);
  return reply(association);
}

function reply({ arn, tags, details }: Association) {
  return { association: { ...details, associationArn: arn, tags } };
}
