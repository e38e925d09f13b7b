import { AwsError } from "./errors.ts";
import { parseTarget } from "./json-target.ts";
import { partitionOf } from "./partitions.ts";
import type { Call, Params, Service } from "./service.ts";
import { stateOf } from "./state.ts";

interface Rule {
  description: Params;
  /** By id. */
  targets: Map<string, Params>;
  tags: Map<string, string>;
}

/** By ARN. */
export const eventRulesOf = stateOf(() => new Map<string, Rule>());

/** Rules on the default bus, which feed Karpenter's interruption queue. No event is ever sent. */
export const eventBridge: Service = {
  protocol: "json",
  parse: parseTarget,
  actions: {
    PutRule(call) {
      const { Tags, ...settings } = call.params;
      const Arn = arnOf(call);
      const rules = eventRulesOf(call.world);
      const description = { State: "ENABLED", EventBusName: "default", ...settings, Arn };
      rules.set(Arn, { targets: new Map(), tags: new Map(), ...rules.get(Arn), description });
      tag(call);
      return { RuleArn: Arn };
    },

    DescribeRule: (call) => ruleOf(call).description,

    DeleteRule(call) {
      if (eventRulesOf(call.world).get(arnOf(call))?.targets.size)
        throw new AwsError(400, "ValidationException", "Rule can't be deleted since it has targets.");
      eventRulesOf(call.world).delete(arnOf(call));
      return {};
    },

    PutTargets(call) {
      for (const target of call.params.Targets) ruleOf(call).targets.set(target.Id, target);
      return { FailedEntryCount: 0 };
    },

    ListTargetsByRule: (call) => ({ Targets: [...ruleOf(call).targets.values()] }),

    RemoveTargets(call) {
      for (const id of call.params.Ids) ruleOf(call).targets.delete(id);
      return { FailedEntryCount: 0 };
    },

    ListTagsForResource: (call) => ({ Tags: [...ruleOf(call).tags].map(([Key, Value]) => ({ Key, Value })) }),
    TagResource: tag,

    UntagResource(call) {
      for (const key of call.params.TagKeys) ruleOf(call).tags.delete(key);
      return {};
    },
  },
};

function arnOf({ account, region, params: { ResourceARN, Name, Rule } }: Call): string {
  return ResourceARN ?? `arn:${partitionOf(region).name}:events:${region}:${account}:rule/${Name ?? Rule}`;
}

function ruleOf(call: Call): Rule {
  const rule = eventRulesOf(call.world).get(arnOf(call));
  if (!rule) throw new AwsError(400, "ResourceNotFoundException", `Rule ${arnOf(call)} does not exist.`);
  return rule;
}

function tag(call: Call) {
  for (const { Key, Value } of call.params.Tags ?? []) ruleOf(call).tags.set(Key, Value);
  return {};
}
