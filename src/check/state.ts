/** A `resource` or `data` block, with its instances in every instance of its module. State orders blocks. */
export interface Block {
  /** Without instance keys. */
  readonly address: string;
  /** The names of the module calls that lead to it. */
  readonly path: readonly string[];
  /** With `data.` in front for a data source. */
  readonly type: string;
  readonly name: string;
  readonly provider: string;
  readonly instances: Instance[];
  readonly dependencies: Set<Block>;
  readonly dependents: Set<Block>;
  /** The addresses of dependencies that have no instance, such as those with `count = 0`. */
  readonly absentDependencies: Set<string>;
  /** Its own, or inherited from a dependent. */
  createBeforeDestroy: boolean;
}

export type Key = string | number | undefined;

export interface Instance {
  readonly address: string;
  readonly block: Block;
  /** The instance key of each module call in the block's path. */
  readonly moduleKeys: readonly Key[];
  readonly key: Key;
  /** May hold secrets. Print only names and ids. */
  readonly attributes: unknown;
}

/** The resources of one state, indexed so that no rule has to scan them all for each cluster. */
export class State {
  readonly instances: readonly Instance[];
  readonly #byType: ReadonlyMap<string, Instance[]>;
  readonly #byModule: ReadonlyMap<string, Block[]>;
  readonly #byAddress: ReadonlyMap<string, Block>;
  readonly #indexes = new Map<string, ReadonlyMap<string, Instance[]>>();

  constructor(blocks: readonly Block[]) {
    this.instances = blocks.flatMap(({ instances }) => instances);
    this.#byType = indexBy(this.instances, ({ block }) => [block.type]);
    this.#byModule = indexBy(blocks, ({ path }) => path.map((_, depth) => addressIn(path.slice(0, depth + 1))));
    this.#byAddress = new Map(blocks.map((block) => [block.address, block]));
  }

  all(...types: readonly string[]): Instance[] {
    return types.flatMap((type) => this.#byType.get(type) ?? []);
  }

  /** The instances of a type that have one of these values at an attribute's path. */
  where(type: string, path: string, ...values: readonly (string | undefined)[]): Instance[] {
    const index = this.#index(`${type} ${path}`, type, (each) => texts(each, path));
    return unique(values.flatMap((value) => (value && index.get(value)) || []));
  }

  /** The instances of a type in whose attribute a global pattern finds this value. */
  mentioning(type: string, path: string, pattern: RegExp, value: string): Instance[] {
    const index = this.#index(`${type} ${path} ${pattern}`, type, (each) =>
      unique(text(each, path)?.match(pattern) ?? []),
    );
    return index.get(value) ?? [];
  }

  block(path: readonly string[], localAddress: string): Block | undefined {
    return this.#byAddress.get(addressIn(path, localAddress));
  }

  /** The blocks of a module and of the modules that it calls. */
  inModule(path: readonly string[]): readonly Block[] {
    return this.#byModule.get(addressIn(path)) ?? [];
  }

  #index(name: string, type: string, keysOf: (instance: Instance) => string[]): ReadonlyMap<string, Instance[]> {
    const index = this.#indexes.get(name) ?? indexBy(this.all(type), keysOf);
    this.#indexes.set(name, index);
    return index;
  }
}

export function addressIn(path: readonly string[], ...rest: readonly string[]): string {
  return [...path.map((name) => `module.${name}`), ...rest].join(".");
}

export function isObject(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** What is at a path such as `vpc_config.subnet_ids`, in every element of the lists on the way. */
export function valuesAt({ attributes }: Pick<Instance, "attributes">, path: string): unknown[] {
  let values = [attributes];
  for (const name of path.split(".")) values = values.flatMap((value) => (isObject(value) ? value[name] : []));
  return values;
}

export function texts(instance: Pick<Instance, "attributes">, path: string): string[] {
  return valuesAt(instance, path).filter((value): value is string => typeof value === "string" && value !== "");
}

export function text(instance: Pick<Instance, "attributes">, path: string): string | undefined {
  return texts(instance, path)[0];
}

export function isTrue(instance: Instance, path: string): boolean {
  return valuesAt(instance, path).includes(true);
}

/** With the provider's default tags. */
export function tagsOf(instance: Instance): Record<string, string> {
  const entries = ["tags_all", "tags"].flatMap((path) =>
    valuesAt(instance, path).filter(isObject).flatMap(Object.entries),
  );
  return Object.fromEntries(entries.filter(([, value]) => typeof value === "string"));
}

export function blocksOf(instances: readonly Instance[]): Block[] {
  return unique(instances.map(({ block }) => block));
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

export function indexBy<T, K>(items: Iterable<T>, keysOf: (item: T) => readonly K[]): Map<K, T[]> {
  const index = new Map<K, T[]>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      if (!index.get(key)?.push(item)) index.set(key, [item]);
    }
  }
  return index;
}
