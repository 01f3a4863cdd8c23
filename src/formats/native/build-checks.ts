import { parseQuantity } from "../../core/answers/quantities.js";
import { asText, isContainer, isRecord, recordsIn } from "../../core/loose-json.js";
import { suggestName } from "../../core/problem.js";
import type { Check } from "../../core/scorer.js";
import { whyNotAClass } from "../../core/scorers/classify.js";
import { buildCheck, CRITERIA } from "../../core/scorers/criteria.js";
import type { Case } from "../../core/suite.js";
import { asPattern, quote } from "../../core/wording.js";
import { meaningOf, misspelt } from "../columns/column-names.js";
import type { DataSet } from "../columns/data-set.js";
import { listIn } from "../columns/read-values.js";
import { MERE_LIMITS } from "../columns/role-rules.js";
import { attempt, type Fault, inside, isError, keyFault, type Place } from "../syntax/document.js";
import { fill, mapTexts, valueNamed, variablesIn } from "../variables.js";
import type { CaseContext } from "./build-case.js";
import { type Draft, EXPECTED, namesField, placeOf } from "./read-draft.js";
import { choiceOf, isNamedClass, keyOf } from "./read-expected.js";
import { doubtAboutAnswer } from "./read-value.js";

export interface Checks {
  checks: Check[];
  expected?: string | string[];
  /** The scripts and schemas that the checks use. */
  files: string[];
  /** Where each check is written. */
  places: Place[];
  checkCode?: string;
}

/** The checks of one case: the defaults' criteria, then its own. */
export function buildChecks(draft: Draft, vars: Case["vars"], faults: Fault[], context: CaseContext): Checks {
  const { reading, dataSet, defaults, makeCheck, rated } = context;
  if (rated) return { ...rated, files: [], places: [] };
  const criteria = defaults.criteria.size > 0 ? new Map([...defaults.criteria, ...draft.criteria]) : draft.criteria;
  const choices = draft.choices ?? defaults.choices;
  const answering = draft.fields.expected === undefined ? defaults : draft;
  const variables = (isShared: boolean) => variablesFor(draft, vars, isShared, dataSet, faults);
  const { expected: written } = answering.fields;
  const isLiteral = answering === draft && dataSet.options.literal;
  const answer = isLiteral ? written : fillCriterion("expected", written, variables(answering === defaults))[1];
  const isKeyed = choices && (answer !== undefined || choices.right !== undefined || criteria.size === 0);
  const choice = isKeyed ? choiceOf(answer, choices, draft, dataSet, faults) : undefined;
  const expected = choice?.answer ?? keyOf(answer);
  if (expected === "" && written !== "") {
    faults.push({ ...draft.place, message: "The variable that gives this case's expected answer is empty." });
  }

  const files: string[] = [];
  let checkCode: string | undefined;
  const checks: Check[] = [];
  const places: Place[] = [];
  const weightOf = (name: string) => ownWeight(draft, name) ?? ownWeight(defaults, name);
  const add = (name: string, value: unknown, place: Place, shared: boolean, builtAs = name) => {
    const resolvePath = (path: string) => {
      files.push(reading.resolve(path, place));
      return files.at(-1) as string;
    };
    const before = faults.length;
    const check = attempt(place, faults, () => {
      const known = files.length;
      const made = makeCheck(builtAs, value, resolvePath, (path) => reading.text(path));
      for (const path of made?.runsCode ? files.slice(known) : []) checkCode = (checkCode ?? "") + reading.hash(path);
      return made;
    });
    if (shared) for (const fault of faults.slice(before)) fault.shared = true;
    const weight = weightOf(name) ?? (builtAs === "rubric" ? weightOf(builtAs) : undefined);
    if (!check) return;
    if (check.needsExpected && expected === undefined) faults.push({ ...draft.place, message: noAnswer(name) });
    if (check.needsUser && !draft.user && !defaults.user?.goal) faults.push({ ...place, message: noUser(name) });
    if (check.needsStream && !context.stream) faults.push({ ...place, shared, message: NOT_STREAMED });
    if (name === "numeric_close" || name === "expected") {
      const [number, at] = check.needsExpected ? [expected, placeOf(draft, "expected")] : [value, place];
      const doubt = doubtAboutAnswer(number, draft.place.document);
      if (doubt && at.document === draft.place.document) faults.push({ ...at, message: doubt });
    }
    if (expected !== undefined && wantsNumber(name, value) && ![expected].flat().some((key) => parseQuantity(key))) {
      const message = `numeric_close needs a "value", or a number as the expected answer, not ${quote(String(expected))}.`;
      faults.push({ ...placeOf(answering, "expected"), message });
    }
    const noClass = name === "classify" && expected !== undefined && !choice && whyNotAClass(expected, value);
    if (noClass) faults.push({ ...placeOf(answering, "expected"), message: noClass });
    for (const tool of check.tools ?? []) {
      const declared = (draft.fields.tools ?? defaults.fields.tools ?? []).map(({ name }) => name);
      const meant = !declared.includes(tool) && misspelt(tool, declared);
      if (meant) faults.push({ ...place, message: `There is no tool "${tool}". Did you mean "${meant}"?` });
    }
    checks.push(weight === undefined && name === builtAs ? check : { ...check, name, weight });
    places.push(place);
  };
  const unanswered = () => dataSet.missing("expected", draft.written, draft.place);
  let isAnswerUsed = false;
  for (const [name, { value, place, isRubric }] of criteria) {
    const isShared = !draft.criteria.has(name);
    if (isRubric && isShared && draft.criteria.get("rubric")?.value === null) continue;
    const [builtAs, filled] = fillCriterion(isRubric ? "rubric" : name, value, (variable) => {
      const isAnswer = namesField(variable, "expected", draft);
      if (!isAnswer || valueNamed(vars, variable) !== undefined) return variables(isShared)(variable);
      isAnswerUsed = true;
      if (expected === undefined) faults.push(unanswered() ?? { ...draft.place, message: noAnswer(name) });
      return expected ?? "?";
    });
    if (!(choice && name === "expected"))
      add(name, filled, place, isShared && filled === value, name === "output_schema" ? "json_schema" : builtAs);
  }
  const isAnswerIdle = expected !== undefined && !isAnswerUsed;
  if (choice && !criteria.has("choice")) add("choice", choice, placeOf(answering, "expected"), false);
  else if (isAnswerIdle && !isKeyed && checks.every(({ name }) => MERE_LIMITS.test(name))) {
    const isClass = !criteria.has("classify") && isNamedClass(answering, dataSet);
    const [name, value] = isClass ? ["classify", true] : ["expected", expected];
    add(name, value, placeOf(answering, "expected"), false);
  } else if (isAnswerIdle && draft.keys.expected?.[0] !== "expected" && checks.every(ignoresExpected)) {
    dataSet.notes.remark(NOT_COMPARED);
  }

  if (!faults.some(isError)) {
    if (draft.fields.weights) {
      const names = checks.flatMap(({ name }) => (criteria.get(name)?.isRubric ? [name, "rubric"] : name));
      faults.push(...strayWeights(draft, names));
    }
    if (defaults.faults.length === 0 && !context.isPart && checks.every(({ weight }) => weight === 0)) {
      const advice =
        checks.length > 0
          ? "Every weight is 0."
          : 'Give it "criteria" or an "expected" answer. To judge its reply yourself, write "review": true.';
      const unclear = criteria.size === 0 && expected === undefined ? unanswered() : undefined;
      faults.push(unclear ?? { ...draft.place, message: `This case checks nothing. ${advice}` });
    }
  }
  return { checks, expected, files, places, checkCode };
}

/** A rubric may be named "constructor". */
const ownWeight = ({ fields: { weights } }: Draft, name: string) =>
  weights && Object.hasOwn(weights, name) ? weights[name] : undefined;

/** The values that a case's criteria may name. Those of the defaults may also name any key of the case's own. */
function variablesFor(draft: Draft, vars: Case["vars"], isShared: boolean, dataSet: DataSet, faults: Fault[]) {
  return (name: string): unknown => {
    const declared = valueNamed(vars, name);
    if (declared !== undefined) return declared;
    const { kind, name: field } = meaningOf(name);
    const isKey = isShared && (kind !== "field" || field === "prompt" || field === "expected");
    const own = isKey ? valueNamed(draft.written, name) : undefined;
    if (own !== undefined) return own;
    // A reply may be checked for braces of its own, so only a name that other cases have, or a slip, is refused.
    const meant = misspelt(name, Object.keys(vars ?? {}));
    if (meant || (isKey && dataSet.hasKey(draft.place, name))) {
      faults.push({ ...draft.place, message: `{{${name}}} has no value.${meant ? ` Did you mean "${meant}"?` : ""}` });
    }
    return undefined;
  };
}

const NOT_STREAMED = 'max_first_token_ms needs a streamed reply. Set "stream": true at the top of the test file.';

const NOT_COMPARED =
  'Beside another check the expected answer is not compared, unless "criteria" has "expected": true.';

const noAnswer = (criterion: string) =>
  `${criterion} has nothing to compare with. Give this case an "expected" answer.`;

const noUser = (criterion: string) =>
  `${criterion} is for a case with a simulated "user", and not for one of its turns.`;

/** It does not read the case's expected answer. */
const ignoresExpected = ({ needsExpected, graders, runsCode }: Check) => !needsExpected && !graders && !runsCode;

function wantsNumber(name: string, value: unknown): boolean {
  if (name === "any_of") return recordsIn(value).some((set) => wantsNumber("numeric_close", set.numeric_close));
  return name === "numeric_close" && isRecord(value) && value.value === undefined;
}

export function strayWeights(
  draft: Draft,
  names = [...Object.keys(CRITERIA), "output_schema", ...draft.criteria.keys()],
): Fault[] {
  const place = placeOf(draft, "weights");
  return Object.keys(draft.fields.weights ?? {})
    .filter((name) => !names.includes(name))
    .map((name) =>
      keyFault(inside(place, name), `There is no criterion "${name}" to weigh.${suggestName(name, names)}`),
    );
}

/** `buildCheck`, once for each criterion as written: cases repeat one another, and an edit changes few of them. */
export const cachedCheck: typeof buildCheck = (name, value, resolvePath, readText) => {
  // Only text, numbers and lists of them are quick to compare, and sure to hold no function.
  if (!isPlain(value) && !(Array.isArray(value) && value.every(isPlain)))
    return buildCheck(name, value, resolvePath, readText);
  const key = `${name} ${typeof value} ${isPlain(value) ? value : JSON.stringify(value)}`;
  const known = built.get(key);
  if (known) return known;
  let usesFile = false;
  const resolving = (path: string) => {
    usesFile = true;
    return resolvePath(path);
  };
  const check = buildCheck(name, value, resolving, readText);
  if (built.size === MOST_CACHED) built.clear();
  if (check && !usesFile) built.set(key, check);
  return check;
};

const MOST_CACHED = 50_000;

const built = new Map<string, Check>();

const isPlain = (value: unknown) => typeof value === "string" || typeof value === "number";

/**
 * A criterion, or `expected`, with its variables filled in. Where a list may stand, a variable that is one gives its
 * items. `valueFor` gives nothing for a name that is to stay as written.
 */
function fillCriterion(name: string, value: unknown, valueFor: (name: string) => unknown): [string, unknown] {
  if (!hasPlaceholder(value)) return [name, value];
  if (name === "any_of" && Array.isArray(value)) {
    const inSet = ([inner, each]: [string, unknown]) => fillCriterion(inner, each, valueFor);
    return [name, value.map((set) => (isRecord(set) ? Object.fromEntries(Object.entries(set).map(inSet)) : set))];
  }
  const protect = (text: string) => (name === "regex" ? asPattern(text) : text);
  const asWords = (template: string) =>
    fill(template, (variable) => {
      const found = valueFor(variable);
      return found === undefined ? undefined : protect(asText(found ?? ""));
    });
  const itemsOf = (item: unknown) => {
    const [variable] = TAKES_LIST.test(name) && /^\{\{[^{}]+\}\}$/.test(String(item)) ? variablesIn(item) : [];
    const found = variable === undefined ? undefined : valueFor(variable);
    const list =
      typeof found === "string" && item !== EXPECTED && /^\s*\[\s*["']/.test(found) ? listIn(found, "none") : found;
    const isFlat = Array.isArray(list) && list.every((each) => typeof each !== "object");
    return isFlat ? list.map((each) => protect(String(each))) : mapTexts(item, asWords);
  };
  const filled = Array.isArray(value) && TAKES_LIST.test(name) ? value.flatMap(itemsOf) : itemsOf(value);
  // Acceptable answers are alternatives, so one of them is enough.
  return [name === "contains" && value === EXPECTED && Array.isArray(filled) ? "contains_any" : name, filled];
}

function hasPlaceholder(value: unknown): boolean {
  if (typeof value === "string") return value.includes("{{");
  return isContainer(value) && (Array.isArray(value) ? value : Object.values(value)).some(hasPlaceholder);
}

const TAKES_LIST =
  /contains|^(expected|classify|equals|exact|regex|token_f1|edit_similarity|similar|tool_calls|not_called|context_recall)$/;
