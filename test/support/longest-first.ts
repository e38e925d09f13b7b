import { BaseSequencer, type TestSpecification } from "vitest/node";

/** These take a minute or more, most of them because hashicorp/aws sleeps before it deletes a cluster. */
const LONG =
  /\/(simulation|acceptance|whole-stack|teardown-example|gitops|migration|self-managed-nodes|eks-module[\w-]*|release|shipping|versions|volume-record|delete-volumes|lifecycle)\.test\.ts$/;

/** Starts the long files first, so that the short ones fill their waits. A new checkout has no timings to go by. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification) => (LONG.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((left, right) => rank(left) - rank(right));
  }
}
