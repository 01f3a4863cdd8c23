/**
 * A JSON Schema that describes and forbids nothing. The editor's JSON service takes its completion and hover from
 * one, and so does not repeat, in poorer words, the problems that our own readers report.
 */
export interface Guide {
  description?: string;
  properties?: Record<string, Guide>;
  additionalProperties?: Guide;
  items?: Guide;
  defaultSnippets?: Snippet[];
}

/** As VS Code's JSON service takes one: a string that starts with `^` is inserted without quotes. */
export interface Snippet {
  label?: string;
  description?: string;
  body: unknown;
}

export type KeyPath = (string | number)[];

/** The branches of a union are merged, so that every key that can stand at a place is offered there. */
export function toGuide(schema: Schema): Guide {
  const branches = branchesOf(schema);
  const merged = (parts: (Schema | boolean | undefined)[]) => {
    const anyOf = parts.filter((part) => typeof part === "object");
    return anyOf.length > 0 ? toGuide({ anyOf }) : undefined;
  };
  const keys = [...new Set(branches.flatMap(({ properties = {} }) => Object.keys(properties)))];
  const properties = keys.map((key) => [key, merged(branches.map((branch) => branch.properties?.[key]))]);
  return {
    description: branches.find(({ description }) => description)?.description,
    properties: keys.length > 0 ? Object.fromEntries(properties) : undefined,
    additionalProperties: merged(branches.map((branch) => branch.additionalProperties)),
    items: merged(branches.map(({ items }) => items)),
    defaultSnippets: snippetsFor(branches),
  };
}

export function guideAt(guide: Guide | undefined, [step, ...rest]: KeyPath): Guide | undefined {
  if (!guide || step === undefined) return guide;
  if (typeof step === "number") return guideAt(guide.items, rest);
  const own = guide.properties && Object.hasOwn(guide.properties, step);
  return guideAt(own ? guide.properties?.[step] : guide.additionalProperties, rest);
}

export interface Schema {
  description?: string;
  type?: string | string[];
  enum?: unknown[];
  const?: unknown;
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
}

const branchesOf = (schema: Schema): Schema[] => [schema, ...(schema.anyOf ?? []).flatMap(branchesOf)];

function snippetsFor(branches: Schema[]): Snippet[] | undefined {
  const values = branches.flatMap((branch) => branch.enum ?? branch.const ?? []);
  if (values.length > 0) return values.map((body) => ({ body }));
  const types = branches.flatMap(({ type = [] }) => type);
  if (types[0] === "boolean") return [{ body: true }, { body: false }];
  const shape = SHAPES[types[0] ?? ""];
  return shape && [shape];
}

const SHAPES: Record<string, Snippet> = {
  string: { label: '""', body: "$1" },
  number: { label: "number", body: "^$1" },
  integer: { label: "number", body: "^$1" },
  object: { label: "{}", body: "^{$1}" },
  array: { label: "[]", body: "^[$1]" },
};
