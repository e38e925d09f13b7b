import { AwsError } from "./errors.ts";
import { parseTarget } from "./json-target.ts";
import { partitionOf } from "./partitions.ts";
import type { Call, Service } from "./service.ts";
import { stateOf } from "./state.ts";

interface Queue {
  attributes: Record<string, string>;
  tags: Record<string, string>;
}

/** By URL. */
export const queuesOf = stateOf(() => new Map<string, Queue>());

/** What Terraform needs for Karpenter's interruption queue. No message is ever sent. */
export const sqs: Service = {
  protocol: "json",
  parse: parseTarget,
  actions: {
    CreateQueue({ world, account, region, params: { QueueName, Attributes, tags = {} } }) {
      const QueueUrl = `https://sqs.${region}.lab.invalid/${account}/${QueueName}`;
      if (queuesOf(world).has(QueueUrl)) throw new AwsError(400, "QueueAlreadyExists", "The queue already exists.");
      const QueueArn = `arn:${partitionOf(region).name}:sqs:${region}:${account}:${QueueName}`;
      queuesOf(world).set(QueueUrl, { attributes: { SqsManagedSseEnabled: "true", ...Attributes, QueueArn }, tags });
      return { QueueUrl };
    },

    GetQueueAttributes: (call) => ({ Attributes: queueOf(call).attributes }),

    SetQueueAttributes(call) {
      const queue = queueOf(call);
      const merged = Object.entries<string>({ ...queue.attributes, ...call.params.Attributes });
      queue.attributes = Object.fromEntries(merged.filter(([, value]) => value !== ""));
      return {};
    },

    ListQueueTags: (call) => ({ Tags: queueOf(call).tags }),

    TagQueue(call) {
      Object.assign(queueOf(call).tags, call.params.Tags);
      return {};
    },

    UntagQueue(call) {
      for (const key of call.params.TagKeys) delete queueOf(call).tags[key];
      return {};
    },

    DeleteQueue(call) {
      queueOf(call);
      queuesOf(call.world).delete(call.params.QueueUrl);
      return {};
    },
  },
};

function queueOf({ world, params }: Call): Queue {
  const queue = queuesOf(world).get(params.QueueUrl);
  if (!queue) throw new AwsError(400, "AWS.SimpleQueueService.NonExistentQueue", "The specified queue does not exist.");
  return queue;
}
