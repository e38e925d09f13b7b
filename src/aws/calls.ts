import type { Client, Command, MetadataBearer } from "@smithy/types";
import type { ClientConfig } from "./scope.ts";
import type { Service } from "./settings.ts";

// biome-ignore lint/suspicious/noExplicitAny: the SDK ties each command to the unions of its own client
type Any = any;

/** One API action. It is declared once, beside the code that sends it. */
export interface AwsCall<Input extends object = Any, Output extends MetadataBearer = Any> {
  readonly service: Service;
  readonly name: string;
  /** As IAM names it, such as `eks:DescribeCluster`. */
  readonly action: string;
  readonly Client: new (config: ClientConfig) => Client<Any, Any, Any>;
  readonly Command: new (input: Any) => Command<Any, Input, Any, Output, Any>;
}

export interface ClusterToken {
  readonly token: string;
  readonly expiresAt: number;
}

/** AWS in one region, as one identity. A failure is an AwsError. */
export interface Aws {
  send<Input extends object, Output extends MetadataBearer>(
    call: AwsCall<Input, Output>,
    input: NoInfer<Input>,
  ): Promise<Output>;
  getCallerArn(): Promise<string>;
  signClusterToken(audience: string): Promise<ClusterToken>;
}

/** Gives the function that declares a service's calls. */
export function callsOf(service: Service, Client: AwsCall["Client"]) {
  const iamPrefix = service.startsWith("elb") ? "elasticloadbalancing" : service;
  return <Input extends object, Output extends MetadataBearer>(
    name: string,
    Command: AwsCall<Input, Output>["Command"],
  ): AwsCall<Input, Output> => ({ service, name, action: `${iamPrefix}:${name}`, Client, Command });
}
