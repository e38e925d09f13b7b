import { AwsError } from "../errors.ts";
import { invalidValue, notPermitted } from "../network/errors.ts";
import type { Instance } from "../network.ts";
import { type Action, type Call, numbered } from "../service.ts";
import { groupSet } from "./interfaces.ts";
import { deletable, type Kind, lookUp, operatorOf, select } from "./listing.ts";
import { tagSet } from "./tags.ts";

const MOST_TERMINATED_AT_ONCE = 1000;
const STATE_CODES = { pending: 0, running: 16, "shutting-down": 32, terminated: 48, stopped: 80 };

const INSTANCES: Kind<Instance> = {
  prefix: "i",
  idParameter: "InstanceId",
  all: ({ world }) => world.ec2.instances,
  filters: {
    "instance-id": (instance) => instance.id,
    "instance-state-name": (instance) => instance.state,
    "availability-zone": (instance) => instance.zone,
    "private-dns-name": (instance) => untilTerminated(instance)?.privateDnsName,
    "private-ip-address": (instance) => untilTerminated(instance)?.privateIp,
    "vpc-id": (instance) => untilTerminated(instance)?.vpcId,
    "subnet-id": (instance) => untilTerminated(instance)?.subnetId,
    "instance.group-id": (instance) => untilTerminated(instance)?.securityGroupIds,
    "iam-instance-profile.arn": (instance) => untilTerminated(instance)?.profile?.arn,
    "iam-instance-profile.id": (instance) => untilTerminated(instance)?.profile?.id,
  },
};

export const instanceActions: Record<string, Action> = {
  DescribeInstances(call) {
    const { items, nextToken } = select(call, INSTANCES);
    return { reservationSet: items.map((instance) => describeReservation(call, instance)), nextToken };
  },

  DescribeInstanceAttribute(call) {
    const { Attribute } = call.params;
    const { id, terminationProtection, stopProtection } = lookUp(call, INSTANCES);
    const values: Record<string, boolean> = {
      disableApiTermination: terminationProtection,
      disableApiStop: stopProtection,
    };
    if (!(Attribute in values)) throw invalidValue(`The lab does not implement the attribute ${Attribute}`);
    return { instanceId: id, [Attribute]: { value: values[Attribute] } };
  },

  /** One unknown id saves every instance. A protected one fails the call too, but saves only those in its own zone. */
  TerminateInstances(call) {
    const ids = numbered(call.params, "InstanceId");
    if (ids.length === 0) throw new AwsError(400, "InvalidParameterCombination", "No instances specified");
    if (ids.length > MOST_TERMINATED_AT_ONCE)
      throw invalidValue(`At most ${MOST_TERMINATED_AT_ONCE} instances can be terminated at once`);
    const instances = ids.map((id) => deletable(call, INSTANCES, id));
    const guarded = instances.filter(
      (each) => untilTerminated(each) && (each.terminationProtection || each.stopProtection),
    );
    const instancesSet = instances
      .filter(({ zone }) => !guarded.some((each) => each.zone === zone))
      .map((instance) => {
        const previousState = stateOf(instance);
        call.world.ec2.terminate(instance);
        return { instanceId: instance.id, previousState, currentState: stateOf(instance) };
      });
    if (!guarded[0]) return { instancesSet };
    const attribute = guarded[0].terminationProtection ? "disableApiTermination" : "disableApiStop";
    throw notPermitted(
      `The instance '${guarded[0].id}' may not be terminated. Modify its '${attribute}' instance attribute and try again.`,
    );
  },
};

/** A terminated instance is still listed for a while, without its network and profile. */
function untilTerminated(instance: Instance): Instance | undefined {
  return instance.state === "terminated" ? undefined : instance;
}

function stateOf({ state }: Instance) {
  return { code: STATE_CODES[state], name: state };
}

function describeReservation(call: Call, instance: Instance) {
  const living = untilTerminated(instance);
  const volumes = [...call.world.ec2.volumes.values()].filter(({ instanceId }) => instanceId === instance.id);
  const description = {
    instanceId: instance.id,
    instanceState: stateOf(instance),
    instanceType: instance.instanceType,
    launchTime: instance.launchedAt,
    placement: { availabilityZone: instance.zone },
    privateDnsName: living?.privateDnsName ?? "",
    privateIpAddress: living?.privateIp,
    vpcId: living?.vpcId,
    subnetId: living?.subnetId,
    groupSet: groupSet(call, living?.securityGroupIds ?? []),
    iamInstanceProfile: living?.profile && { arn: living.profile.arn, id: living.profile.id },
    blockDeviceMapping: volumes.map(({ id: volumeId, deleteOnTermination = false }, index) => ({
      deviceName: `/dev/xvd${String.fromCharCode(97 + index)}`,
      ebs: { volumeId, status: "attached", deleteOnTermination },
    })),
    operator: operatorOf(instance),
    tagSet: tagSet(instance.tags),
  };
  return { reservationId: instance.id.replace("i-", "r-"), ownerId: instance.account, instancesSet: [description] };
}
