import { type Action, numbered, unflatten } from "../service.ts";
import { filterOf } from "./listing.ts";

/** Regions in which an account may have no zone `a` or no zone `b`. */
const LETTERS: Record<string, string> = { "ap-northeast-1": "acd", "us-west-1": "bc" };

export const zonesOf = (region: string) => [...(LETTERS[region] ?? "abc")].map((letter) => region + letter);

/** Each account has its own names for the zones. Here the first of us-east-1 is the one that EKS cannot use. */
const ZONE_NUMBERS: Record<string, number> = { "us-east-1a": 3, "us-east-1c": 1, "us-west-1b": 1 };

/** `us-west-2b` is `usw2-az2`. */
export function zoneId(zone: string): string {
  return zone.replace(
    /-(\w)[a-z]*-(\d+)\w$/,
    (_, side, number) => `${side}${number}-az${ZONE_NUMBERS[zone] ?? zone.charCodeAt(zone.length - 1) - 96}`,
  );
}

/** What AWS itself offers. Whichever image or instance type is asked for exists. */
export const catalogActions: Record<string, Action> = {
  DescribeAvailabilityZones(call) {
    const matches = filterOf<{ zoneName: string }>(call, {
      "zone-name": (zone) => zone.zoneName,
      "zone-type": () => "availability-zone",
      "opt-in-status": () => "opt-in-not-required",
      state: () => "available",
    });
    const zones = zonesOf(call.region).map((zoneName) => ({
      zoneName,
      zoneId: zoneId(zoneName),
      zoneState: "available",
      regionName: call.region,
      groupName: call.region,
    }));
    return { availabilityZoneInfo: zones.filter(matches) };
  },

  DescribeImages({ params }) {
    const { ImageId, Filter = [] } = unflatten(params);
    const pattern: string =
      Filter.find(({ Name }: { Name: string }) => Name === "name")?.Value[0] ?? "amazon-eks-node-*";
    const image = {
      imageId: ImageId?.[0] ?? "ami-0a1b2c3d4e5f60718",
      name: pattern.replaceAll("*", "20250101"),
      imageState: "available",
      imageOwnerId: "602401143452",
      imageOwnerAlias: "amazon",
      creationDate: "2025-01-01T00:00:00.000Z",
      architecture: "x86_64",
      imageType: "machine",
      rootDeviceType: "ebs",
      rootDeviceName: "/dev/xvda",
    };
    return { imagesSet: [image] };
  },

  // hashicorp/aws asks this of every image that it reads.
  GetInstanceUefiData: ({ params }) => ({ instanceId: params.InstanceId }),

  DescribeInstanceTypes: ({ params }) => ({
    instanceTypeSet: numbered(params, "InstanceType").map((instanceType) => ({
      instanceType,
      currentGeneration: true,
      processorInfo: { supportedArchitectures: ["x86_64"] },
      vCpuInfo: { defaultVCpus: 2 },
      memoryInfo: { sizeInMiB: 8192 },
      ebsInfo: { ebsOptimizedSupport: "default" },
      networkInfo: { maximumNetworkCards: 1, maximumNetworkInterfaces: 3, efaSupported: false },
      placementGroupInfo: { supportedStrategies: ["cluster"] },
    })),
  }),
};
