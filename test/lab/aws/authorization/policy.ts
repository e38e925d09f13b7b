type OneOrMany<T> = T | T[];

export interface Statement {
  Sid?: string;
  Effect: "Allow" | "Deny";
  Principal?: "*" | { AWS?: OneOrMany<string> };
  Action?: OneOrMany<string>;
  NotAction?: OneOrMany<string>;
  Resource?: OneOrMany<string>;
  NotResource?: OneOrMany<string>;
  /** Values by key, by operator. */
  Condition?: Record<string, Record<string, OneOrMany<string | boolean>>>;
}

export interface PolicyDocument {
  Version?: string;
  Statement: OneOrMany<Statement>;
}

/** One action on one resource. */
export interface Access {
  action: string;
  resource: string;
  /** By key in lower case, since IAM ignores the case of keys. */
  context: Map<string, string[]>;
}

export type Decision = "allowed" | "not-allowed" | "denied";

export const listOf = <T>(value: OneOrMany<T> | undefined): T[] =>
  Array.isArray(value) ? value : value ? [value] : [];

export function statementsOf(document: PolicyDocument | string): Statement[] {
  return listOf((typeof document === "string" ? (JSON.parse(document) as PolicyDocument) : document).Statement);
}

/** A denial beats everything, and what nothing allows is not allowed. */
export function decide(statements: Statement[], access: Access): Decision {
  const effects = statements.filter((statement) => applies(statement, access)).map(({ Effect }) => Effect);
  return effects.includes("Deny") ? "denied" : effects.includes("Allow") ? "allowed" : "not-allowed";
}

export function coversAction({ Action, NotAction }: Statement, action: string): boolean {
  const isNamed = listOf(Action ?? NotAction).some((each) => isLike(action.toLowerCase(), each.toLowerCase()));
  return isNamed === (Action !== undefined);
}

function applies(statement: Statement, { action, resource, context }: Access): boolean {
  const { Resource, NotResource, Condition = {} } = statement;
  if (!coversAction(statement, action)) return false;
  const isNamed = expand(listOf(Resource ?? NotResource), context).some((each) => isArnLike(resource, each));
  if (isNamed !== (Resource !== undefined)) return false;
  return Object.entries(Condition).every(([operator, keys]) =>
    Object.entries(keys).every(([key, wanted]) =>
      holds(operator, context.get(key.toLowerCase()), expand([wanted].flat().map(String), context)),
    ),
  );
}

const COMPARISONS: Record<string, (value: string, wanted: string) => boolean> = {
  StringEquals: (value, wanted) => value === wanted,
  StringEqualsIgnoreCase: (value, wanted) => value.toLowerCase() === wanted.toLowerCase(),
  StringLike: isLike,
  ArnEquals: isArnLike,
  ArnLike: isArnLike,
  Bool: (value, wanted) => value === wanted,
};

function holds(operator: string, values: string[] | undefined, wanted: string[]): boolean {
  if (operator === "Null") return wanted.includes(String(values === undefined));
  const [, quantifier, name = "", ifExists] = /^(?:(ForAnyValue|ForAllValues):)?(.*?)(IfExists)?$/.exec(operator) ?? [];
  const compare = COMPARISONS[name.replace("Not", "")];
  if (!compare) throw new Error(`The lab does not implement the condition operator ${operator}`);
  const negated = name.includes("Not");
  if (!values) return ifExists !== undefined || quantifier === "ForAllValues" || (negated && !quantifier);
  const passes = (value: string) => wanted.some((each) => compare(value, each)) !== negated;
  return quantifier === "ForAllValues" ? values.every(passes) : values.some(passes);
}

/** Fills in policy variables. A text with a variable that the request lacks matches nothing. */
function expand(texts: string[], context: Access["context"]): string[] {
  const variable = /\$\{([^}]+)\}/g;
  const lookUp = (_: string, key = "") => context.get(key.toLowerCase())?.[0] ?? "";
  return texts
    .filter((text) => [...text.matchAll(variable)].every(([all, key]) => lookUp(all, key)))
    .map((text) => text.replace(variable, lookUp));
}

function isLike(text: string, pattern: string): boolean {
  const source = pattern.replace(/\W/g, (char) => (char === "*" ? ".*" : char === "?" ? "." : `\\${char}`));
  return new RegExp(`^${source}$`, "s").test(text);
}

/** Each of an ARN's six parts is matched apart, so a wildcard does not reach into the next. */
function isArnLike(arn: string, pattern: string): boolean {
  if (pattern === "*") return true;
  const partsOf = (text: string) => /^(arn):(.*?):(.*?):(.*?):(.*?):(.*)$/s.exec(text)?.slice(1);
  const [parts, patterns] = [partsOf(arn), partsOf(pattern)];
  return !!parts && !!patterns && parts.every((part, index) => isLike(part, patterns[index] ?? ""));
}
