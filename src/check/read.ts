import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { UserError } from "../support/user-error.ts";
import { addressIn, type Block, indexOf, isObject, State, text } from "./state.ts";

export const PULL_COMMAND = "terraform state pull | terraform-provider-eks check";

const MODULE_CALL = /module\.([^.[]+)(?:\[(?:"((?:[^"\\]|\\.)*)"|(\d+))\])?/g;

export function notAState(reason: string, nextStep = "Run this in the configuration's folder:"): UserError {
  return new UserError("Cannot check this input", { reason, nextStep: `${nextStep}\n\n  ${PULL_COMMAND}` });
}

/** Its errors quote nothing from the input, which holds secrets. */
export function readState(bytes: Uint8Array): State {
  const blocks = new Map<string, Block>();
  const recorded: [Block, unknown[]][] = [];
  for (const resource of resourcesIn(parseJson(legacyHookDecode(bytes)))) {
    const { module = "", mode, type, name, provider, instances } = fieldsOf(resource);
    if (typeof module !== "string" || typeof type !== "string" || typeof name !== "string") throw damaged();
    const calls = [...module.matchAll(MODULE_CALL)];
    const path = calls.map(([, call = ""]) => call);
    const moduleKeys = calls.map(([, , key, index]) => (index ? Number(index) : key?.replace(/\\(["\\])/g, "$1")));
    const fullType = mode === "data" ? `data.${type}` : type;

    for (const instance of listOf(instances)) {
      const { index_key, attributes, dependencies = [], create_before_destroy, deposed } = fieldsOf(instance);
      // The next apply deletes it, whatever the configuration says.
      if (deposed) continue;
      if (fullType === "aws_eks_cluster" && !text({ attributes }, "name")) throw damaged();
      const address = addressIn(path, fullType, name);
      const block: Block = blocks.get(address) ?? {
        address,
        path,
        type: fullType,
        name,
        provider: typeof provider === "string" ? provider : "",
        instances: [],
        dependencies: new Set(),
        dependents: [],
        recordedDependencies: listOf(dependencies),
        createBeforeDestroy: false,
      };
      blocks.set(address, block);
      const key = typeof index_key === "string" || typeof index_key === "number" ? index_key : undefined;
      const instanceAddress = [module, fullType, name].filter(Boolean).join(".") + indexOf(key);
      block.instances.push({ address: instanceAddress, block, moduleKeys, key, attributes });
      block.createBeforeDestroy ||= create_before_destroy === true;
      recorded.push([block, listOf(dependencies)]);
    }
  }

  for (const [block, addresses] of recorded) {
    for (const address of addresses) {
      if (typeof address !== "string") throw damaged();
      const dependency = blocks.get(address);
      if (!dependency || dependency === block || block.dependencies.has(dependency)) continue;
      block.dependencies.add(dependency);
      dependency.dependents.push(block);
    }
  }
  return new State([...blocks.values()]);
}

function parseJson(source: string): unknown {
  if (!/\S/.test(source))
    throw notAState("It is empty. The command before it failed, or nothing has been applied yet.");
  try {
    return JSON.parse(source);
  } catch {
    throw notAState(
      "It is not JSON. It may be a saved plan, a configuration, or a state that was edited, cut short or mixed with other output.",
    );
  }
}

function resourcesIn(json: unknown): unknown[] {
  const file = isObject(json) ? json : {};
  if ("encrypted_data" in file) {
    throw new UserError("Cannot check this input", {
      reason: "It is encrypted.",
      nextStep: `Have OpenTofu decrypt it:\n\n  ${PULL_COMMAND.replace("terraform", "tofu")}`,
    });
  }
  if ("planned_values" in file) throw notAState("It is a plan, and only a state records the order of a destroy.");
  if ("format_version" in file) throw notAState("It is from `show -json`, which leaves out create_before_destroy.");
  if ("backend" in file) throw notAState("It only says which backend holds the state.");
  if (typeof file.version !== "number" || !("terraform_version" in file))
    throw notAState("It is JSON, but not a state.");
  if (file.version !== 4) {
    throw notAState(
      "It is not in version 4 of the state format, which is the only one that this release reads.",
      "Apply with Terraform 1.x or OpenTofu 1.x, and then run:",
    );
  }
  return listOf(file.resources ?? []);
}

function fieldsOf(value: unknown): Readonly<Record<string, unknown>> {
  if (!isObject(value)) throw damaged();
  return value;
}

function listOf(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw damaged();
  return value;
}

function damaged(): UserError {
  return notAState("Its resources are not as Terraform writes them. It may have been edited.");
}
