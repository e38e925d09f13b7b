import { join } from "node:path";
import { version } from "../../package.json";
import { PROVIDER_ADDRESS } from "../support/provider-address.ts";

export { PROVIDER_ADDRESS };

const SYSTEMS: Readonly<Record<string, string>> = { win32: "windows", sunos: "solaris" };
const PROCESSORS: Readonly<Record<string, string>> = { x64: "amd64", ia32: "386" };

/** This machine, as Terraform names it. */
export const PLATFORM = `${SYSTEMS[process.platform] ?? process.platform}_${PROCESSORS[process.arch] ?? process.arch}`;

/** Where a filesystem mirror keeps this version, unpacked. */
export function folderIn(mirror: string, platform = PLATFORM, address = PROVIDER_ADDRESS): string {
  return join(mirror, address, version, platform);
}

export function executableName(platform = PLATFORM): string {
  return `terraform-provider-eks_v${version}${platform.startsWith("windows_") ? ".exe" : ""}`;
}
