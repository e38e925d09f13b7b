import { messageOf } from "./errors.ts";

/** A promise holds only when every one of its checks has run and held. */
export const PROMISES = {
  "Apply waits": {
    created: "The first apply succeeds",
    ready: "When eks_cluster_ready ends, the API answers the caller and lets it read",
    real: "What an apply reported is in the cluster, and the node joins",
    stranger: "A role that the cluster does not know is not told that it is ready",
  },
  "Nobody's entry is lost": {
    raced: "Two resources and EKS write aws-auth in one apply, and every entry is there",
    changed: "A change adds and removes what it declares",
    kept: "The entries of EKS, of another resource and of a person outlast later applies",
  },
  "aws-auth goes last": {
    retained: "A mapping that is dropped while its node runs stays, and is listed in retained_roles",
    outlasts: "During destroy, the node's mapping stays for as long as its instance runs",
  },
  "A replaced cluster is one apply": {
    replaced: "One apply replaces the cluster",
    refilled: "The new cluster has the mappings, the Kubernetes object and a node",
    converged: "The next plan is empty",
  },
  "Destroy finishes the first time": {
    abandoned: "The cluster has load balancers that Terraform does not know",
    finalized: "eks_finalizer_wait ends only after a pending finalizer has gone",
    destroyed: "One destroy succeeds",
    clean: "Nothing is left after it",
  },
} as const;

export const QUESTIONS = {
  webhook: "What does EKS's aws-auth webhook refuse, and with which status?",
  annotation: "Does an annotation survive EKS adding and removing a managed node group and a Fargate profile?",
  policy: "How soon does an access policy take effect, and does SelfSubjectAccessReview reflect it?",
  creator: "Who is the cluster's creator when unmapped, mapped without groups, and with its account in mapAccounts?",
  fargate: "Do Fargate pods start on a FARGATE_LINUX access entry alone?",
  identity: "Is createdAt constant to the millisecond through create and update, and does not-found flicker?",
  readyz: "Does /readyz answer without a token on the oldest and the newest version?",
  managed: "Does EC2 accept IncludeManagedResources in GovCloud and China?",
  leftovers: "Which tags are on what the controllers make, and what is left after a destroy?",
} as const;

type KeysOf<T> = T extends unknown ? keyof T : never;
export type CheckId = KeysOf<(typeof PROMISES)[keyof typeof PROMISES]>;
export type QuestionId = keyof typeof QUESTIONS;
export type Outcome = "held" | "FAILED" | "not run";

export interface Answer {
  readonly seen: readonly string[];
  /** Why this does not settle the whole question. */
  readonly unsettled?: string;
}

const CLAIMS: Readonly<Record<string, string>> = Object.assign({}, ...Object.values(PROMISES));

export class Results {
  readonly answers = new Map<QuestionId, Answer>();
  /** By check, what was wrong each time that it ran. */
  readonly problems = new Map<string, string[]>();

  constructor(private readonly print: (line: string) => void) {}

  /** Each argument that is text is something wrong. A check may run several times, and one failure stands. */
  check(id: CheckId, ...found: readonly (string | false | undefined)[]): void {
    const problems = found.filter((each) => typeof each === "string");
    this.problems.set(id, [...(this.problems.get(id) ?? []), ...problems]);
    this.print([`${problems.length > 0 ? "FAILED" : "held  "}  ${CLAIMS[id]}`, ...problems].join("\n        "));
  }

  /** Adds to the answer so far. An experiment that fails leaves its question open, and the run goes on. */
  async ask(id: QuestionId, experiment: () => Answer | Promise<Answer>): Promise<void> {
    let answer: Answer;
    try {
      answer = await experiment();
    } catch (thrown) {
      answer = { seen: [], unsettled: `The experiment did not finish: ${messageOf(thrown)}` };
    }
    const before = this.answers.get(id);
    const earlier = before?.unsettled === UNFINISHED ? undefined : before?.unsettled;
    this.answers.set(id, { seen: [...(before?.seen ?? []), ...answer.seen], unsettled: earlier ?? answer.unsettled });
  }

  outcomeOf(...ids: readonly string[]): Outcome {
    if (ids.some((id) => this.problems.get(id)?.length)) return "FAILED";
    return ids.every((id) => this.problems.has(id)) ? "held" : "not run";
  }

  get allHeld(): boolean {
    return this.outcomeOf(...Object.keys(CLAIMS)) === "held";
  }
}

/** For the first half of an answer, until the second is added. */
export const UNFINISHED = "The run ended before it had the whole answer.";
