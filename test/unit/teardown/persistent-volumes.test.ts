import { expect, test } from "vitest";
import { ebsVolumeIdOf } from "../../../src/teardown/persistent-volumes.ts";

const ID = "vol-0123456789abcdef0";

test.each([
  [{ csi: { driver: "ebs.csi.aws.com", volumeHandle: ID } }, ID],
  [{ csi: { driver: "ebs.csi.eks.amazonaws.com", volumeHandle: ID } }, ID],
  [{ awsElasticBlockStore: { volumeID: ID } }, ID],
  [{ awsElasticBlockStore: { volumeID: `aws://us-west-2a/${ID}` } }, ID],
  [{ awsElasticBlockStore: { volumeID: `aws:///${ID}` } }, ID],
  [{ csi: { driver: "disk.example.com", volumeHandle: ID } }, undefined],
  [{ csi: { driver: "ebs.csi.aws.com", volumeHandle: "snap-0123456789abcdef0" } }, undefined],
  [undefined, undefined],
])("the PersistentVolume %j stands for %s", (spec, id) => {
  expect(ebsVolumeIdOf({ spec })).toBe(id);
});
