import { distance } from "fastest-levenshtein";
import { CRITERIA } from "../../core/scorers/criteria.js";
import { caseSchema } from "../test-file-schema.js";

/** What a key of a case, or a column, stands for. */
export type Meaning =
  | { kind: "field" | "criterion" | "variable"; name: string }
  /** `name` is the key that it is probably a misspelling of. */
  | { kind: "other"; name?: string };

export function meaningOf(key: string): Meaning {
  const known = meanings.get(key);
  if (known) return known;
  const meaning = interpret(key);
  if (meanings.size < 10_000) meanings.set(key, meaning);
  return meaning;
}

const meanings = new Map<string, Meaning>();

/** `System Prompt`, `systemPrompt` and `SYSTEM_PROMPT` are one name. */
export const plainName = (key: string) => key.toLowerCase().replace(/[\s_-]/g, "");

const OTHER_NAMES = {
  prompt: ["input", "question"],
  expected: ["answer", "target", "ideal", "expected_output", "expected_answer"],
  system_prompt: ["system"],
  tags: ["tag"],
};

/** `choices` and `context` are taken only where no template places them, as other tools' names are. */
const FIELDS = Object.keys(caseSchema.properties).filter((name) => name !== "choices" && name !== "context");

const KNOWN = new Map<string, Meaning>([
  ...Object.keys(CRITERIA).map((name) => [plainName(name), { kind: "criterion", name }] as const),
  ...[...FIELDS.map((name) => [name, [name]] as const), ...Object.entries(OTHER_NAMES)].flatMap(([name, others]) =>
    others.map((other) => [plainName(other), { kind: "field", name }] as const),
  ),
]);

/** A slip in the others changes no result. */
const DECISIVE = [...FIELDS, ...Object.keys(CRITERIA)].filter((name) => !["id", "name", "description"].includes(name));

/** Ordinary words that happen to be close to one of ours. */
const WORDS = /^(choices|scores?|scored|customer|contents?|container|message|weight|heights?|cars|bars|extract)$/;

const FROM_OTHER_TOOLS: Record<string, string> = { assert: "criteria", assertions: "criteria", variables: "vars" };

function interpret(key: string): Meaning {
  const [, variable] = /^vars\.(.+)/is.exec(key) ?? [];
  if (variable) return { kind: "variable", name: variable };
  const plain = plainName(key);
  const known = KNOWN.get(plain);
  if (known || WORDS.test(plain)) return known ?? { kind: "other" };
  return {
    kind: "other",
    name: Object.hasOwn(FROM_OTHER_TOOLS, plain) ? FROM_OTHER_TOOLS[plain] : misspelt(key, DECISIVE),
  };
}

/** The name that a key is a slip of the fingers away from. Stricter than a suggestion, since it makes an error. */
export function misspelt(key: string, names: readonly string[]): string | undefined {
  const typed = plainName(key);
  const letters = (text: string) => [...text].sort().join("");
  return names.find((name) => {
    const right = plainName(name);
    if (Math.abs(typed.length - right.length) > 2) return false;
    const edits = distance(typed, right);
    return edits <= (right.length >= 9 ? 2 : 1) || (edits === 2 && letters(typed) === letters(right));
  });
}
