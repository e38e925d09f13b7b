import type { Params } from "./service.ts";
import type { SignedRequest } from "./signature.ts";

/** The protocol in which a header names the action, as `Service.Action`, and the body is its parameters. */
export function parseTarget({ headers, body }: SignedRequest): { action: string; params: Params } {
  return {
    action: String(headers["x-amz-target"]).replace(/.*\./, ""),
    params: JSON.parse(body.toString() || "{}"),
  };
}
