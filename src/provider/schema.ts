/** A value that Terraform will only know during apply. */
export const UNKNOWN: unique symbol = Symbol("unknown");
export type Unknown = typeof UNKNOWN;

export function isUnknown(value: unknown): value is Unknown {
  return value === UNKNOWN;
}

/** Says what is wrong with a value and how to fix it, or nothing if it is fine. */
export type Check<T> = (value: T) => string | undefined;

export interface StringType {
  readonly kind: "string";
  readonly check?: Check<string>;
}
export interface NumberType {
  readonly kind: "number";
  readonly check?: Check<number>;
}
export interface BoolType {
  readonly kind: "bool";
}
export interface CollectionType<Kind extends "list" | "set" | "map", Element extends Type> {
  readonly kind: Kind;
  readonly element: Element;
}
export interface ObjectType<F extends Fields = Fields> {
  readonly kind: "object";
  readonly fields: F;
}
interface AnyCollection extends CollectionType<"list" | "set" | "map", Type> {}
export type Type = StringType | NumberType | BoolType | AnyCollection | ObjectType;

export type Mode = "required" | "optional" | "defaulted" | "optional-computed" | "computed" | "block" | "blocks";

export interface Field<T extends Type = Type, M extends Mode = Mode> {
  readonly type: T;
  readonly mode: M;
  /** Markdown, shown by Terraform and in the reference pages. */
  readonly description: string;
  readonly sensitive?: boolean;
  readonly default?: string | number | boolean;
}
export type Fields = { readonly [name: string]: Field };

export const string: StringType = { kind: "string" };
export const number: NumberType = { kind: "number" };
export const bool: BoolType = { kind: "bool" };

export function checkedString(check: Check<string>): StringType {
  return { kind: "string", check };
}
export function checkedNumber(check: Check<number>): NumberType {
  return { kind: "number", check };
}
export function oneOf(...choices: readonly string[]): StringType {
  const listed = choices.map((choice) => JSON.stringify(choice)).join(" or ");
  return checkedString((value) =>
    choices.includes(value) ? undefined : `Use ${listed}, not ${JSON.stringify(value)}.`,
  );
}
export function listOf<T extends Type>(element: T): CollectionType<"list", T> {
  return { kind: "list", element };
}
export function setOf<T extends Type>(element: T): CollectionType<"set", T> {
  return { kind: "set", element };
}
export function mapOf<T extends Type>(element: T): CollectionType<"map", T> {
  return { kind: "map", element };
}
export function object<F extends Fields>(fields: F): ObjectType<F> {
  return { kind: "object", fields };
}

export function required<T extends Type>(type: T, description: string): Field<T, "required"> {
  return { type, mode: "required", description };
}
export function optional<T extends Type>(type: T, description: string): Field<T, "optional"> {
  return { type, mode: "optional", description };
}
/** An argument whose default is filled in before a handler sees the configuration. */
export function defaulted<T extends StringType | NumberType | BoolType>(
  type: T,
  value: Value<T>,
  description: string,
): Field<T, "defaulted"> {
  const withDefault = `${description} Defaults to \`${JSON.stringify(value)}\`.`;
  return { type, mode: "defaulted", description: withDefault, default: value };
}
export function optionalComputed<T extends Type>(type: T, description: string): Field<T, "optional-computed"> {
  return { type, mode: "optional-computed", description };
}
export function computed<T extends Type>(type: T, description: string): Field<T, "computed"> {
  return { type, mode: "computed", description };
}
export function sensitive<F extends Field>(field: F): F {
  return { ...field, sensitive: true };
}
/** A block that may appear once. */
export function block<F extends Fields>(fields: F, description: string): Field<ObjectType<F>, "block"> {
  return { type: object(fields), mode: "block", description };
}
/** A block that may be repeated. */
export function blocks<F extends Fields>(
  fields: F,
  description: string,
): Field<CollectionType<"list", ObjectType<F>>, "blocks"> {
  return { type: listOf(object(fields)), mode: "blocks", description };
}

/** The TypeScript type of a Terraform type. `OrUnknown` is what may stand in for any part of it. */
export type Value<T extends Type, OrUnknown = never> = T extends StringType
  ? string
  : T extends NumberType
    ? number
    : T extends BoolType
      ? boolean
      : T extends CollectionType<"list" | "set", infer Element>
        ? readonly (Value<Element, OrUnknown> | OrUnknown)[]
        : T extends CollectionType<"map", infer Element>
          ? { readonly [key: string]: Value<Element, OrUnknown> | OrUnknown }
          : T extends ObjectType<infer F>
            ? Config<F, OrUnknown>
            : never;

/** Configuration with every value known, as apply and read see it. */
export type Config<F extends Fields, OrUnknown = never> = {
  readonly [Name in keyof F]:
    | Value<F[Name]["type"], OrUnknown>
    | OrUnknown
    | (F[Name]["mode"] extends "required" | "defaulted" | "blocks" ? never : null);
};

/** Configuration during validate and plan, when any part may be unknown. */
export type PlanConfig<F extends Fields> = Config<F, Unknown>;

/** Stored state. Even a required argument can be null there, after an import or a move. */
export type State<F extends Fields, OrUnknown = never> = {
  readonly [Name in keyof F]: Config<F, OrUnknown>[Name] | (F[Name]["mode"] extends "required" ? null : never);
};

export type Plan<F extends Fields> = State<F, Unknown>;

export type Known<T> = T extends Unknown ? never : T extends object ? { readonly [K in keyof T]: Known<T[K]> } : T;

export function isWhollyKnown<T>(value: T): value is T & Known<T> {
  if (isUnknown(value)) return false;
  return typeof value !== "object" || value === null || Object.values(value).every(isWhollyKnown);
}
