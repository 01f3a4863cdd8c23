import { asText } from "../../core/loose-json.js";
import { meaningOf, plainName } from "../native/key-names.js";
import type { Assignment } from "./assignment.js";
import { listIn } from "./cell-lists.js";
import { RANK, roleOfName, TEXT_RANK } from "./column-names.js";
import { findSeries, WRONG_OPTION } from "./read-choices.js";
import { type Column, isCriterion, kindOf, valueAt } from "./row-columns.js";

/** Criteria that a wrong answer can pass, so that beside them the expected answer is still checked. */
export const MERE_LIMITS = /^(min_|max_|not_|json_valid|json_schema|tool_calls|context_recall|faithfulness)/;

export function takeChoices(row: Assignment): void {
  if (!row.isOpen("choices") || row.taken.has("choice")) return;
  const { columns, around, isHeaderless } = row;
  const unused = row.free.filter(({ name, within }) => !around.isUsed(name) && within !== "checks");
  const series = isHeaderless && columns.length === 6 ? columns.slice(1, 5) : findSeries(unused);
  const listed =
    [row.callers("choices").slice(0, 1), series, unused.filter(isWrongOption)].find(({ length }) => length) ?? [];
  const hasKey =
    around.hasSharedAnswer ||
    row.taken.has("expected") ||
    row.callers("expected").some((each) => !listed.includes(each));
  const holdsKey = ({ key, value }: Column) => /target/i.test(key) || kindOf(value) === "records";
  if (hasKey || isHeaderless || (!row.isOurs && listed.some(holdsKey))) row.take("choices", listed);
}

export function takeAnswer(row: Assignment): void {
  const { taken, around } = row;
  const keywords = row.free.filter(
    (column) => row.roleOf(column) === "contains" && around.given.get("contains") !== null,
  );
  const checks = [...taken.keys()].filter((role) => isCriterion(role) || role === "criteria");
  const isDecided =
    around.sharedChecks === "deciding" || keywords.length > 0 || !checks.every((name) => MERE_LIMITS.test(name));
  const [prompt] = taken.get("prompt") ?? [];
  // A case with our own name for its prompt and a limit to meet is whole as it stands.
  const isLimited = (around.sharedChecks !== undefined || checks.length > 0) && prompt && row.isFirm(prompt);
  const isWanted = !(isDecided || isLimited) || around.sharedChecks === "need-answer" || taken.has("choices");
  const isText = prompt && (row.rankOf(prompt) >= TEXT_RANK || !row.roleOf(prompt));
  const weakest = !isWanted ? RANK.sure : isText ? RANK.category : RANK.worded;
  const mayGuess = !around.hasSharedAnswer && (!row.isOurs || taken.has("choices"));
  const fields = row.free.filter(({ key, value }) => FIELD.test(key) && !/list|records|object/.test(kindOf(value)));
  const isSure = row.callers("expected").some((column) => row.rankOf(column) <= RANK.sure);
  if (fields.length > 1 && mayGuess && isWanted && !isSure && row.isOpen("expected")) row.take("expected", fields);
  row.takeBest(
    "expected",
    row.callers("expected").filter((column) => row.isFirm(column) || (mayGuess && row.rankOf(column) <= weakest)),
  );
  if (row.isHeaderless && row.isOpen("expected") && prompt) row.take("expected", row.columns.slice(-1));

  const [answer] = taken.get("expected") ?? [];
  if (answer && !around.given.has("expected") && isBehaviour(answer, row)) {
    taken.delete("expected");
    row.take("rubric", [answer, ...row.free.filter(({ key }) => /^facts$/i.test(key))]);
    row.take("contains", keywords);
    return;
  }
  row.take(
    "contains",
    keywords.filter((column) => !answer || answersContainKeywords(around.sample(), answer, column)),
  );
}

/** `expected_category` and `expected_priority` are the fields of one answer. */
export const FIELD = /^[Ee]xpected(?:[ _.-]|(?=[A-Z]))/;

/** Beside other checks, `expect: answer` and `expect: refuse` say what the reply should do, and not what it should say. */
function isBehaviour(answer: Column, { around, isOurs }: Assignment): boolean {
  if (isOurs || !/^expect/i.test(answer.key) || !BEHAVIOUR.test(asText(answer.value))) return false;
  const rows = around.sample();
  const isCheck = (key: string) => isCriterion(roleOfName(key)) || /^facts$/i.test(key);
  return (
    rows.some((row) => Object.keys(row).some((key) => meaningOf(key).kind === "other" && isCheck(key))) &&
    rows.every((row) => BEHAVIOUR.test(asText(valueAt(row, answer.path) ?? "answer")))
  );
}

const BEHAVIOUR = /^(?:answer(?:ed)?|refus(?:e|al)|decline|abstain|escalate|hand_?off|clarify|comply)$/i;

const isWrongOption = ({ key, value }: Column) =>
  WRONG_OPTION.test(plainName(key)) && (/\d$/.test(key) || kindOf(value) === "list");

/** Keywords that the right answers themselves lack are the rows' topics, and no check. */
function answersContainKeywords(rows: Record<string, unknown>[], answer: Column, keywords: Column): boolean {
  let balance = 0;
  for (const row of rows) {
    const listed = valueAt(row, keywords.path) ?? [];
    const words = [typeof listed === "string" ? listIn(listed, "any") : listed].flat().map(asText).filter(Boolean);
    const text = asText(valueAt(row, answer.path) ?? "").toLowerCase();
    if (words.length > 0 && text) balance += words.some((word) => text.includes(word.toLowerCase())) ? 1 : -1;
  }
  return balance >= 0;
}
