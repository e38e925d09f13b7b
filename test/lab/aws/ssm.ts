import { createHash } from "node:crypto";
import { AwsError } from "./errors.ts";
import { parseTarget } from "./json-target.ts";
import type { Service } from "./service.ts";

const IMAGE = /^\/aws\/service\/(eks\/optimized-ami|bottlerocket|ami-windows-latest)\/.*?(1\.\d+)/;

/** Only the public parameters that name the image of an EKS node. */
export const ssm: Service = {
  protocol: "json",
  parse: parseTarget,
  actions: {
    GetParameter({ session, region, params: { Name } }) {
      const version = IMAGE.exec(Name)?.[2];
      if (!version) throw new AwsError(400, "ParameterNotFound", `The lab has no parameter ${Name}.`);
      const Value = Name.endsWith("_version")
        ? `${version}.0-20260101`
        : `ami-0${createHash("sha256").update(Name).digest("hex").slice(0, 16)}`;
      const ARN = `arn:${session.principal.partition}:ssm:${region}::parameter${Name}`;
      return { Parameter: { Name, ARN, Value, Type: "String", DataType: "text", Version: 1 } };
    },
  },
};
