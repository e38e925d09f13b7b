import type { Field, Fields, Type } from "../../src/provider/schema.ts";

const GROUPS: [heading: string, modes: Field["mode"][]][] = [
  ["Required", ["required"]],
  ["Optional", ["optional", "defaulted", "optional-computed", "block", "blocks"]],
  ["Read-Only", ["computed"]],
];

/** The "Schema" section. The fields of a block or an object are listed under it. */
export function schemaSection(fields: Fields): string[] {
  const groups = GROUPS.flatMap(([heading, modes]) => {
    const lines = byName(fields)
      .filter(([, { mode }]) => modes.includes(mode))
      .flatMap(([name, field]) => item(name, field, 0));
    return lines.length > 0 ? [`### ${heading}`, lines.join("\n")] : [];
  });
  return ["## Schema", ...groups];
}

function item(name: string, field: Field, depth: number): string[] {
  const traits = [kindOf(field)];
  // A nested field has no heading to say so.
  if (depth > 0 && field.mode === "required") traits.push("Required");
  if (field.sensitive) traits.push("Sensitive");
  return [
    `${"  ".repeat(depth)}- \`${name}\` (${traits.join(", ")}) ${field.description}`,
    ...byName(fieldsIn(field.type) ?? {}).flatMap(([innerName, inner]) => item(innerName, inner, depth + 1)),
  ];
}

function byName(fields: Fields): [string, Field][] {
  return Object.entries(fields).sort(([left], [right]) => (left < right ? -1 : 1));
}

function fieldsIn(type: Type): Fields | undefined {
  if (type.kind === "object") return type.fields;
  return "element" in type ? fieldsIn(type.element) : undefined;
}

function kindOf({ mode, type }: Field): string {
  if (mode === "block") return "Block";
  return mode === "blocks" ? "Block List" : typeName(type);
}

function typeName(type: Type): string {
  const name = type.kind === "bool" ? "Boolean" : type.kind.charAt(0).toUpperCase() + type.kind.slice(1);
  return "element" in type ? `${name} of ${typeName(type.element)}` : name;
}
