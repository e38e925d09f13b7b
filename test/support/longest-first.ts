import { BaseSequencer, type TestSpecification } from "vitest/node";

/** These take a minute or more, most of them because hashicorp/aws sleeps before it deletes a cluster. */
const LONG =
  /\/(simulation|acceptance|whole-stack|teardown-example|gitops|migration|self-managed-nodes|eks-module[\w-]*|release|shipping)\.test\.ts$/;

/** Starts the long files first, so that the short ones fill their waits. A new checkout has no timings to go by. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    // The projects do not share workers, so a unit test between two others would cost the second its API server.
    const rank = ({ moduleId, project }: TestSpecification) => {
      const isUnit = project.name === "unit";
      return LONG.test(moduleId) ? (isUnit ? 0 : 1) : isUnit ? 3 : 2;
    };
    return (await super.sort(files)).sort((left, right) => rank(left) - rank(right));
  }
}
