import { describe, test } from "vitest";
import {
  DESTRUCTION,
  following,
  guide,
  moduleCall,
  moduleStack,
  modules,
  nodeGroupIds,
  steps,
  warnings,
} from "../support/module-stacks.ts";

const [PROVIDER, RESOURCES] = guide("Wiring");
const WORKERS = 'module.eks.self_managed_node_groups["workers"].iam_role_arn';

const blocks = (nodeRole: string) => [
  PROVIDER,
  RESOURCES.replace("node_roles = local.node_roles", `node_roles = [${nodeRole}]\ndrain_grace = "1s"`),
];

describe.concurrent.each(modules(21))("$kind module $major", (module) => {
  test("gets the right order by following the warning about nodes that do not leave", async (context) => {
    const { expect } = context;
    const files = { "main.tf": moduleCall(module), ...following(...blocks(WORKERS)) };
    const { lab, tf } = await moduleStack(module, files, context);
    await tf.apply();
    const { text } = await tf.destroy({ args: ["-target=eks_aws_auth.this"] });
    const [, input] = /Node mappings were kept.*`(dataplane_wait_duration = .*?)`/.exec(text);
    // State must again hold the dependency that the advice reverses.
    await tf.apply();
    const groups = nodeGroupIds(tf);

    const [nodeRole] = /arn:\S+\/workers-node-group-\w+/.exec(text);
    tf.write(following(...blocks(`"${nodeRole}"`), `module "eks" {\n${input}\n}`));
    expect(warnings(await tf.apply())).toEqual([]);
    expect(nodeGroupIds(tf)).toEqual(groups);

    const since = lab.record.mark();
    expect(warnings(await tf.destroy())).toEqual([]);
    expect(steps(lab, since)).toEqual(DESTRUCTION);
  });
});
