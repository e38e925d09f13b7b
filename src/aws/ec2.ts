import { DescribeInstancesCommand, DescribeVpcsCommand, EC2Client } from "@aws-sdk/client-ec2";
import { type Aws, callsOf } from "./calls.ts";
import { allPages, batchesOf, describeEach } from "./paging.ts";
import { type Tags, tagsOf } from "./replies.ts";

/** EC2's filters by name. Each must match, by any of its values, and one with no values matches nothing. */
export type Filters = Readonly<Record<string, readonly string[]>>;

export interface Instance {
  readonly id: string;
  readonly privateDnsName: string;
  readonly state: string;
  readonly type?: string;
  readonly tags: Tags;
  readonly vpcId?: string;
  readonly profileArn?: string;
  readonly groupIds: readonly string[];
  /** The private addresses and delegated prefixes of all its interfaces, which are its pods' too. */
  readonly addresses: readonly string[];
  /** Run by an AWS service, as in EKS Auto Mode. */
  readonly managed: boolean;
  readonly createdAt?: number;
}

interface PageRequest {
  readonly Filters: { Name: string; Values: string[] }[];
  readonly MaxResults: number;
  readonly NextToken?: string;
}

export const ec2 = callsOf("ec2", EC2Client);
export const DESCRIBE_VPCS = ec2("DescribeVpcs", DescribeVpcsCommand);
export const DESCRIBE_INSTANCES = ec2("DescribeInstances", DescribeInstancesCommand);

/** An account may hide what EKS Auto Mode runs by default, though it holds subnets and groups like anything else. */
export const HIDDEN_TOO = { IncludeManagedResources: true };

const MOST_FILTER_VALUES = 200;
// An instance is some 10 kB of XML, and a page is parsed whole.
const PAGE_SIZE = 200;

/**
 * What matches any of the queries. They are filters rather than ids, because one id that no longer exists fails the
 * whole call. One filter of a query may be of any length.
 */
export async function matching<Item extends { readonly id: string }>(
  queries: readonly Filters[],
  fetchPage: (input: PageRequest) => Promise<readonly [Item[] | undefined, string | undefined]>,
): Promise<Item[]> {
  const requests = queries.flatMap((filters) => {
    const [longest, ...others] = Object.entries(filters)
      .map(([Name, values]) => ({ Name, Values: [...values] }))
      .sort((left, right) => right.Values.length - left.Values.length);
    if (!longest || others.some(({ Values }) => Values.length === 0)) return [];
    const room = MOST_FILTER_VALUES - others.flatMap(({ Values }) => Values).length;
    return batchesOf(longest.Values, room).map((Values) => [{ Name: longest.Name, Values }, ...others]);
  });
  const found = await describeEach(requests, (Filters) =>
    allPages((NextToken) => fetchPage({ Filters, MaxResults: PAGE_SIZE, NextToken })),
  );
  return [...new Map(found.flat().map((item) => [item.id, item])).values()];
}

export async function hasVpc(aws: Aws, id: string): Promise<boolean> {
  const vpcs = await matching([{ "vpc-id": [id] }], async (input) => {
    const page = await aws.send(DESCRIBE_VPCS, input);
    return [page.Vpcs?.map((vpc) => ({ id: vpc.VpcId ?? "" })), page.NextToken];
  });
  return vpcs.some((vpc) => vpc.id === id);
}

export function listInstances(aws: Aws, ...queries: Filters[]): Promise<Instance[]> {
  return matching(queries, async (input) => {
    const page = await aws.send(DESCRIBE_INSTANCES, { ...input, ...HIDDEN_TOO });
    const instances = (page.Reservations ?? []).flatMap((reservation) => reservation.Instances ?? []);
    const found = instances.map((instance) => ({
      id: instance.InstanceId ?? "",
      privateDnsName: instance.PrivateDnsName ?? "",
      state: instance.State?.Name ?? "",
      type: instance.InstanceType,
      tags: tagsOf(instance.Tags),
      vpcId: instance.VpcId,
      profileArn: instance.IamInstanceProfile?.Arn,
      groupIds: (instance.SecurityGroups ?? []).map((group) => group.GroupId ?? ""),
      addresses: [
        instance.PrivateIpAddress,
        ...(instance.NetworkInterfaces ?? []).flatMap((each) => [
          ...(each.PrivateIpAddresses ?? []).map(({ PrivateIpAddress }) => PrivateIpAddress),
          ...(each.Ipv4Prefixes ?? []).map(({ Ipv4Prefix }) => Ipv4Prefix),
          ...(each.Ipv6Prefixes ?? []).map(({ Ipv6Prefix }) => Ipv6Prefix),
        ]),
      ].filter((address) => address !== undefined),
      managed: instance.Operator?.Managed ?? false,
      createdAt: instance.LaunchTime?.getTime(),
    }));
    return [found, page.NextToken];
  });
}
