import type { Volume } from "../network.ts";
import type { Action } from "../service.ts";
import { deletable, type Kind, operatorOf, select } from "./listing.ts";
import { tagSet } from "./tags.ts";

const statusOf = ({ instanceId }: Volume) => (instanceId ? "in-use" : "available");

const VOLUMES: Kind<Volume> = {
  prefix: "vol",
  idParameter: "VolumeId",
  all: ({ world }) => world.ec2.volumes,
  filters: {
    "volume-id": (volume) => volume.id,
    "availability-zone": (volume) => volume.zone,
    "attachment.instance-id": (volume) => volume.instanceId,
    "attachment.delete-on-termination": (volume) => volume.instanceId && String(volume.deleteOnTermination ?? false),
    status: statusOf,
  },
};

export const volumeActions: Record<string, Action> = {
  DescribeVolumes(call) {
    const { items, nextToken } = select(call, VOLUMES);
    return { volumeSet: items.map(describe), nextToken };
  },

  DeleteVolume(call) {
    call.world.ec2.deleteVolume(deletable(call, VOLUMES).id);
    return { return: true };
  },
};

function describe(volume: Volume) {
  const { id: volumeId, instanceId, deleteOnTermination = false } = volume;
  return {
    volumeId,
    size: volume.sizeGiB,
    volumeType: "gp3",
    availabilityZone: volume.zone,
    status: statusOf(volume),
    createTime: volume.createdAt,
    attachmentSet: instanceId ? [{ volumeId, instanceId, status: "attached", deleteOnTermination }] : [],
    operator: operatorOf(volume),
    tagSet: tagSet(volume.tags),
  };
}
