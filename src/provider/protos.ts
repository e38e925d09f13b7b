import { fileURLToPath } from "node:url";
import { loadSync, type PackageDefinition } from "@grpc/proto-loader";

export const PROTO_OPTIONS = { keepCase: true, longs: Number };

export function protoFiles(): string[] {
  const names = ["tfplugin6", "plugin", "health"];
  return names.map((name) => fileURLToPath(new URL(`../../proto/${name}.proto`, import.meta.url)));
}

let protos: PackageDefinition | undefined;

/** Reads `proto/`. The build replaces this module with one that has the definitions prepared. */
export function loadProtos(): PackageDefinition {
  protos ??= loadSync(protoFiles(), PROTO_OPTIONS);
  return protos;
}
