import { administratorsOf, terraformsAccess } from "../access.ts";
import { dependOn } from "../edits/depend-on.ts";
import type { Rule } from "../finding.ts";
import { goesBefore, outlasts } from "../graph.ts";
import { membersOf } from "../stack.ts";
import { blocksOf, text } from "../state.ts";

export const accessGoesEarly: Rule = {
  id: "access-goes-early",
  *judge({ state, clusters }) {
    for (const cluster of clusters) {
      const administrators = blocksOf(administratorsOf(cluster));
      const ours = membersOf(cluster, "eks_aws_auth", "eks_finalizer_wait").filter(
        (each) => text(each, "on_destroy") !== "retain",
      );
      // What a policy depends on was created without it, and so had other access.
      const exposed = [...ours, ...cluster.objects].filter(
        (each) => !administrators.some((block) => goesBefore(each, { block }) || outlasts(each, { block })),
      );
      if (administrators.length === 0 || exposed.length === 0) continue;

      const access = blocksOf(terraformsAccess(state, cluster));
      if (access.length === 0) {
        yield {
          note: `The state does not show what gives Terraform access to ${cluster.name}. That has to outlast its Kubernetes objects.`,
        };
        continue;
      }
      yield {
        concerns: exposed,
        message: `These do not depend on ${access.map(({ address }) => address).join(" or ")}. A destroy can take Terraform's access to the cluster away first, and is then refused.`,
        fix: dependOn(state, blocksOf(exposed), access),
      };
    }
  },
};
