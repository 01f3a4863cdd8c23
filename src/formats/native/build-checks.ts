import { suggestName } from "../../core/nearest-name.js";
import type { Check } from "../../core/scorer.js";
import { type buildCheck, CRITERIA } from "../../core/scorers/criteria.js";
import { attempt, type Fault, type Reading } from "../reading.js";
import { inside, type Place } from "../syntax/document.js";
import { doubtAboutAnswer } from "./ambiguous-number.js";
import { misspelt } from "./key-names.js";
import { type Draft, placeOf } from "./read-draft.js";
import { fill, lookUp, mapTemplates } from "./variables.js";

export interface Checks {
  checks: Check[];
  expected?: string | string[];
  /** The scripts and schemas that the checks use. */
  files: string[];
  /** Where each check is written. */
  places: Place[];
  checkCode?: string;
}

export interface Building {
  reading: Reading;
  makeCheck: typeof buildCheck;
}

/** Criteria that a wrong answer can pass, so that beside them `expected` still means `equals`. */
const MERE_LIMITS = /^(min_|max_|not_|json_valid|json_schema|tool_calls|context_recall|faithfulness)/;

/** The checks of one case: the defaults' criteria, then its own. */
export function buildChecks(
  draft: Draft,
  defaults: Draft,
  vars: Record<string, unknown> | undefined,
  faults: Fault[],
  { reading, makeCheck }: Building,
): Checks {
  const criteria = defaults.criteria.size > 0 ? new Map([...defaults.criteria, ...draft.criteria]) : draft.criteria;
  const withVars = (value: unknown, protect = (text: string) => text) => {
    const textFor = (name: string) => {
      const text = lookUp(vars, name);
      // A reply may be checked for braces of its own, so only a slip from a real variable is refused.
      const meant = text === undefined && misspelt(name, Object.keys(vars ?? {}));
      if (meant) faults.push({ ...draft.place, message: `{{${name}}} has no value. Did you mean "${meant}"?` });
      return text && protect(text);
    };
    return vars ? mapTemplates(value, (template) => fill(template, textFor)) : value;
  };
  const answers = withVars(draft.fields.expected ?? defaults.fields.expected);
  const expected = Array.isArray(answers) ? answers.map(String) : answers === undefined ? undefined : String(answers);

  if (expected === "" && (draft.fields.expected ?? defaults.fields.expected) !== "") {
    faults.push({ ...draft.place, message: "The variable that gives this case's expected answer is empty." });
  }

  const files: string[] = [];
  let checkCode: string | undefined;
  const checks: Check[] = [];
  const places: Place[] = [];
  const add = (name: string, value: unknown, place: Place, shared: boolean) => {
    const resolvePath = (path: string) => {
      files.push(reading.resolve(path, place));
      return files.at(-1) as string;
    };
    const before = faults.length;
    const check = attempt(place, faults, () => {
      const known = files.length;
      const made = makeCheck(name, value, resolvePath, (path) => reading.text(path));
      for (const path of made?.runsCode ? files.slice(known) : []) checkCode = (checkCode ?? "") + reading.hash(path);
      return made;
    });
    if (shared) for (const fault of faults.slice(before)) fault.shared = true;
    const weight = draft.fields.weights?.[name] ?? defaults.fields.weights?.[name];
    if (!check) return;
    if (check.needsExpected && expected === undefined) {
      faults.push({
        ...draft.place,
        message: `${name} has nothing to compare with. Give this case an "expected" answer.`,
      });
    }
    if (name === "numeric_close") {
      const [answer, at] = check.needsExpected ? [expected, placeOf(draft, "expected")] : [value, place];
      const doubt = doubtAboutAnswer(answer, draft.place.document);
      if (doubt && at.document === draft.place.document) faults.push({ ...at, message: doubt });
    }
    const declared = (draft.fields.tools ?? defaults.fields.tools ?? []).map((tool) => tool.name);
    for (const tool of check.tools?.filter((one) => !declared.includes(one)) ?? []) {
      const meant = misspelt(tool, declared);
      if (meant) faults.push({ ...place, message: `There is no tool "${tool}". Did you mean "${meant}"?` });
    }
    checks.push(weight === undefined ? check : { ...check, weight });
    places.push(place);
  };
  for (const [name, { value, place }] of criteria) {
    const filled = withVars(value, name === "regex" ? asPattern : undefined);
    add(name, filled, place, filled === value && !draft.criteria.has(name));
  }
  const expectedPlace =
    expected === undefined ? undefined : placeOf(draft.fields.expected === undefined ? defaults : draft, "expected");
  if (expectedPlace && checks.every(({ name }) => MERE_LIMITS.test(name))) {
    add("equals", expected, expectedPlace, false);
  }

  if (faults.length === 0) {
    if (draft.fields.weights)
      faults.push(
        ...strayWeights(
          draft,
          checks.map(({ name }) => name),
        ),
      );
    if (defaults.faults.length === 0 && checks.every(({ weight }) => weight === 0)) {
      const advice = checks.length > 0 ? "Every weight is 0." : adviceFor(draft);
      faults.push({ ...draft.place, message: `This case checks nothing. ${advice}` });
    }
  }
  return { checks, expected, files, places, checkCode };
}

function adviceFor({ place, fields }: Draft): string {
  const spare = place.document.table ? Object.keys(fields.vars ?? {}).map((column) => `"${column}"`) : [];
  if (spare.length === 0) return 'Give it "criteria" or an "expected" answer.';
  return `If the column ${spare.join(" or ")} holds the right answer, name it "expected", or give a test file "defaults": {"expected": "{{${Object.keys(fields.vars ?? {}).at(-1)}}}"}.`;
}

export function strayWeights(draft: Draft, names = Object.keys(CRITERIA)): Fault[] {
  return Object.keys(draft.fields.weights ?? {})
    .filter((name) => !names.includes(name))
    .map((name) => ({
      ...inside(placeOf(draft, "weights"), name),
      part: "key",
      message: `There is no criterion "${name}" to weigh.${suggestName(name, names)}`,
    }));
}

const asPattern = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
