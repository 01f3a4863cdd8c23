import { UsageError } from "../../core/errors.js";
import { objectIn } from "../../core/expected/key-kinds.js";
import { hashCase } from "../../core/hash.js";
import { fieldsOf, isRecord, jsonIn } from "../../core/loose-json.js";
import type { Result } from "../../core/result.js";
import type { Case, CaseHashes } from "../../core/suite.js";
import { followTwins } from "../../core/twins.js";
import { placeOfCase, uniqueName } from "../../formats/case-list.js";
import { isReviewFlag, roleOfName } from "../../formats/columns/column-names.js";
import { finalAnswer } from "../../formats/columns/read-values.js";
import type { FileCase } from "../../formats/suite-file.js";
import { type Path, valueAt } from "../../formats/syntax/document.js";
import type { Workspace } from "../workspace.js";
import { casesOf, type FileEdit, readToEdit, tryChange } from "./change-cases.js";

/** The edit that makes a reply its case's reference or, given a note on what is wrong with it, makes that a rubric. */
export async function reviewReply(workspace: Workspace, file: string, row: Reviewed, note?: string): Promise<FileEdit> {
  if (row.error && row.error.scorer === undefined) throw new UsageError("This case has no reply to review.");
  const suite = await readToEdit(workspace, file);
  const cases = casesOf(suite, row.template);
  const byId = new Map(cases.map((each) => [each.id, each]));
  const [now = row] = followTwins([row], [...byId.keys()], (id) => hashCase(byId.get(id) as Case));
  const index = cases.findIndex(({ id }) => id === now.question_id);
  const testCase = cases[index];
  if (!testCase) throw new UsageError(`${file} no longer has this case.`);
  if (suite.variants[0]?.prepare)
    throw new UsageError(`${file} is a promptfoo config, whose assertions have another form. Edit it by hand.`);

  const { document, path: at } = placeOfCase(testCase);
  const written = fieldsOf(valueAt(document.data, at));
  const answerKey =
    suite.mapping?.roles.expected?.find((name) => name in written) ??
    Object.keys(written).find((key) => roleOfName(key) === "expected") ??
    "expected";
  const { answer, criteria, checks } =
    note === undefined ? accepting(workspace, row) : rejecting(testCase, written, row, note);
  const attempt = async (more = {}) => {
    Object.assign(criteria, more);
    const set = keysToSet(written, { ...(answer && { [answerKey]: answer.text }) }, criteria, !!document.table);
    const { after, ...edit } = await tryChange(workspace, suite, document.file, { at, set });
    const now = casesOf(after, row.template)[index]?.checks ?? [];
    const has = (wanted: string) =>
      now.some(({ name }) => (wanted === "expected" ? ANSWERS.test(name) : name === wanted));
    return { edit, has };
  };
  let made = await attempt();
  // What the defaults give a case, and whether its answer is compared, shows only once the file is read again.
  if (made.has("review")) made = await attempt({ review: false });
  if (checks.includes("expected") && !made.has("expected")) made = await attempt({ expected: true });
  const kept = testCase.checks?.filter(({ name }) => !/^(review|expected|as_good_as)$/.test(name)) ?? [];
  if (made.has("review") || ![...checks, ...kept.map(({ name }) => name)].every(made.has))
    throw new UsageError(`This case is written in a form that cannot take the check. Edit ${file} by hand.`);
  return made.edit;
}

/** The checks that compare a reply with its case's answer. */
const ANSWERS = /^(expected|choice|classify)$/;

export type Reviewed = Pick<
  Result,
  "question_id" | "template" | "model_answer" | "tool_calls" | "truncated" | "error"
> &
  Partial<CaseHashes>;

interface Decision {
  /** The case's expected answer from now on, which may be none. */
  answer?: { text?: string };
  /** An undefined value takes a criterion away. */
  criteria: Record<string, unknown>;
  /** Those that the case must have afterwards, beside all that it had and that are not about the answer. */
  checks: string[];
}

function accepting({ secrets }: Workspace, { model_answer, tool_calls, truncated }: Reviewed): Decision {
  if (truncated) throw new UsageError("This reply was cut off by the token cap, so it cannot be the reference.");
  const text = finalAnswer(secrets.redact(model_answer).replaceAll("\r\n", "\n").trim());
  if (text === "") {
    if (!tool_calls?.length) throw new UsageError("This reply is empty, so it cannot be the reference.");
    const calls = tool_calls.map(({ name, arguments: given }) => ({ name, arguments: given }));
    return { criteria: { tool_calls: calls }, checks: ["tool_calls"] };
  }
  // A name, a number, an object or a sentence is the answer. Anything longer is one good answer of many.
  const isOpenEnded = !objectIn(text) && (text.length > 200 || /\n|[.!?]\s+\p{Lu}\p{Ll}*\s\S+\s/u.test(text));
  const criteria = { expected: undefined, as_good_as: isOpenEnded || undefined };
  return { answer: { text }, criteria, checks: [isOpenEnded ? "as_good_as" : "expected"] };
}

function rejecting(
  testCase: FileCase,
  written: Record<string, unknown>,
  { model_answer }: Reviewed,
  note: string,
): Decision {
  const own = fieldsOf(written.criteria).rubric ?? written.rubric;
  const had = isRecord(own) ? own : checkOf(testCase, "rubric")?.definition;
  const criteria = { rubric: withRequirement(had, note.trim()) };
  const isCompared = checkOf(testCase, "expected") !== undefined;
  if (testCase.expected !== model_answer.trim() || !(isCompared || checkOf(testCase, "as_good_as")))
    return { criteria, checks: isCompared ? ["expected"] : [] };
  // The very reply that was once accepted is the reference no longer.
  return { answer: {}, criteria: { ...criteria, expected: undefined, as_good_as: undefined }, checks: [] };
}

/** A case's own rubric replaces that of the defaults, so whatever it had is carried over. */
function withRequirement(rubric: unknown, note: string): unknown {
  if (!isRecord(rubric)) return rubric === undefined ? note : `${String(rubric).trim()}\n${note}`;
  if (typeof rubric.text === "string") return { ...rubric, text: withRequirement(rubric.text, note) };
  return { ...rubric, [uniqueName("note", new Set(Object.keys(rubric)))]: note };
}

const checkOf = (testCase: FileCase | undefined, name: string) =>
  testCase?.checks?.find((check) => check.name === name);

/** Each criterion is changed where the case has it, and else goes under `criteria`. What is added comes first. */
function keysToSet(written: Record<string, unknown>, own: object, given: Decision["criteria"], isTable: boolean) {
  const set: [Path, unknown][] = Object.entries(own).map(([key, value]) => [[key], value]);
  const had = fieldsOf(isTable ? jsonIn(String(written.criteria ?? "")) : written.criteria);
  const changed: Decision["criteria"] = {};
  for (const [name, value] of Object.entries({ review: undefined, ...given })) {
    // Beside the prompt, `expected` is the answer, and a data set's `review` may be the text under test.
    const mayStandAlone = name !== "expected" && (name !== "review" || isReviewFlag(written.review ?? ""));
    if (mayStandAlone && !(name in had) && (isTable || name in written)) set.push([[name], value]);
    else if (value !== undefined || name in had) changed[name] = value;
  }
  const now = { ...had, ...changed };
  const isEmpty = Object.values(now).every((value) => value === undefined);
  const changes = Object.entries(changed).map(([name, value]): [Path, unknown] => [["criteria", name], value]);
  if (changes.length > 0 && (isEmpty || isTable)) set.push([["criteria"], isEmpty ? undefined : now]);
  else set.push(...changes);
  return set.sort(([, a], [, b]) => Number(a === undefined) - Number(b === undefined));
}
