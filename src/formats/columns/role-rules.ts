import { asText } from "../../core/loose-json.js";
import { valueAt } from "../syntax/document.js";
import type { Assignment } from "./assign-roles.js";
import {
  INSTRUCTION,
  isAboutAnswer,
  meaningOf,
  missingRoleOf,
  plainName,
  RANK,
  roleOfName,
  TEXT_RANK,
} from "./column-names.js";
import { findSeries, WRONG_OPTION } from "./read-choices.js";
import { FIELD, listIn } from "./read-values.js";
import { type Column, isCriterion, isNamed, kindOf } from "./row-columns.js";

export function takePrompt(row: Assignment): void {
  if (!row.isOpen("prompt")) return;
  const { free, columns, isOurs, hints } = row;
  const inner = free.filter(({ within }) => within === "input");
  const unnamed = inner.filter((column) => !row.roleOf(column));
  const isChat = row.taken.get("messages")?.some(row.isFirm);
  const mayGuess = hints.sharedPrompt !== "whole" && !isChat;
  const named = row.namedFor("prompt").filter((column) => mayGuess || row.isFirm(column));
  const isText = (column: Column) => row.rankOf(column) === TEXT_RANK;
  const candidates = named.some(isText) ? named.filter(({ key }) => !INSTRUCTION.test(key)) : named;
  const plain = candidates.filter(({ name }) => !inner.some(({ path }) => path[0] === name));
  const pairs = PAIRS.map((names) => names.flatMap((name) => free.filter((column) => isNamed(column, name))));
  const pair = pairs.find(({ length }) => length === 2);

  if (plain.length > 0) row.takeBest("prompt", plain);
  else if (isChat) return;
  else if (unnamed.length === 1 && kindOf(unnamed[0]?.value) === "text") row.take("prompt", unnamed);
  else if (candidates.length > 0) row.takeBest("prompt", candidates);
  else if (!mayGuess || isOurs || row.taken.has("messages")) return;
  else if (pair) row.take("prompt", pair);
  else if (row.isHeaderless) row.take("prompt", [2, 6].includes(columns.length) ? columns.slice(0, 1) : []);
  else if (row.namedFor("expected").length > 0 || [...row.taken.keys()].some(saysWhatIsRight)) {
    const spare = columns.length === 2 ? free.filter((column) => !row.roleOf(column)) : proseIn(row);
    if (spare.length === 1) row.take("prompt", spare);
  }

  // An instruction goes before the input that it is about.
  const prompt = row.holder("prompt");
  const lead = row.free.find(
    ({ key, value }) => INSTRUCTION.test(key) && typeof value === "string" && !hints.isUsed(key),
  );
  const isLed = lead && prompt && !isOurs && !hints.isComposed && mayGuess;
  if (isLed) row.taken.set("prompt", [lead, prompt]);
}

/** The text that a question is about, without which no model could answer it. */
export function takeContext(row: Assignment): void {
  const prompt = row.holder("prompt");
  if (row.isOurs || row.hints.isComposed || !row.isOpen("context")) return;
  const isPassage = ({ key, value }: Column, prompt: Column) =>
    // A list of contexts is what a retrieval system should find for itself, unless the questions point at it.
    (/^contexts?$/i.test(key) && kindOf(value) === "list" && pointAtContext(row, prompt)) ||
    (row.rankOf(prompt) < TEXT_RANK && kindOf(value) === "text" && PASSAGE.test(key));
  const named = row.free.filter((each) => row.roleOf(each) === "context" || (prompt && isPassage(each, prompt)));
  row.take("context", named.length === 0 && isIncomplete(row) ? proseIn(row) : named);
}

const saysWhatIsRight = (role: string) => isCriterion(role) || role === "expected";

const PAIRS = [
  ["premise", "hypothesis"],
  ["sentence1", "sentence2"],
  ["question1", "question2"],
  ["text1", "text2"],
];

const PASSAGE =
  /^(text|article|document|sentence|premise|contract|clause|abstract|transcript|dialog(ue)?|table|schema|background)$/i;

/** The columns with no role that hold running text, and whose names do not tie them to the answer. */
function proseIn(row: Assignment): Column[] {
  const rows = row.hints.sample();
  return row.free.filter((column) => {
    if (kindOf(column.value) !== "text" || isAboutAnswer(column.key) || missingRoleOf(column.key)) return false;
    const texts = rows.map((each) => valueAt(each, column.path)).filter((value) => typeof value === "string");
    return texts.filter((text) => /\S\s+\S+\s+\S|\p{Lo}{5}/u.test(text)).length > texts.length / 2;
  });
}

function pointAtContext({ hints }: Assignment, prompt: Column): boolean {
  const rows = hints.sample();
  const points = (row: unknown) =>
    /\b(?:the|this|given|provided|following) (?:context|passage|text)\b/i.test(asText(valueAt(row, prompt.path)));
  return rows.filter(points).length * 3 >= rows.length;
}

/** Where most questions stand again with another answer, the answer depends on something more. */
function isIncomplete({ taken, hints, holder }: Assignment): boolean {
  const [prompt, answer] = [holder("prompt"), holder("expected")];
  if (!prompt || !answer || taken.has("choices") || taken.has("attachments") || hints.hasSharedAttachments)
    return false;
  const rows = hints.sample().map((row) => [prompt, answer].map(({ path }) => asText(valueAt(row, path))));
  const answers = new Map<unknown, Set<unknown>>();
  for (const [question, key] of rows) answers.set(question, (answers.get(question) ?? new Set()).add(key));
  return rows.filter(([question]) => (answers.get(question)?.size ?? 0) > 1).length > rows.length / 2;
}

/** Criteria that a wrong answer can pass, so that beside them the expected answer is still checked. */
export const MERE_LIMITS = /^(min_|max_|not_|json_valid|(json|output)_schema|tool_calls|context_recall|faithfulness)/;

export function takeChoices(row: Assignment): void {
  if (!row.isOpen("choices") || row.taken.has("choice")) return;
  const { columns, hints, isHeaderless } = row;
  const unused = row.free.filter(({ name, within }) => !hints.isUsed(name) && within !== "checks");
  const series = isHeaderless && columns.length === 6 ? columns.slice(1, 5) : findSeries(unused);
  const listed =
    [row.namedFor("choices").slice(0, 1), series, unused.filter(isWrongOption)].find(({ length }) => length) ?? [];
  const hasKey =
    hints.hasSharedAnswer ||
    row.taken.has("expected") ||
    row.namedFor("expected").some((each) => !listed.includes(each));
  const holdsKey = ({ key, value }: Column) => /target/i.test(key) || kindOf(value) === "records";
  if (hasKey || isHeaderless || (!row.isOurs && listed.some(holdsKey))) row.take("choices", listed);
}

export function takeAnswer(row: Assignment): void {
  const { taken, hints } = row;
  const keywords =
    hints.given.get("contains") === null ? [] : row.free.filter((each) => row.roleOf(each) === "contains");
  const checks = [...taken.keys()].filter((role) => isCriterion(role) || role === "criteria");
  const isDecided =
    hints.sharedChecks === "deciding" || keywords.length > 0 || !checks.every((name) => MERE_LIMITS.test(name));
  const prompt = row.holder("prompt");
  // A case with our own name for its prompt and a limit to meet is whole as it stands.
  const isLimited = (hints.sharedChecks !== undefined || checks.length > 0) && prompt && row.isFirm(prompt);
  const isWanted = !(isDecided || isLimited) || hints.sharedChecks === "need-answer" || taken.has("choices");
  const isText = prompt && (row.rankOf(prompt) >= TEXT_RANK || !row.roleOf(prompt));
  const weakest = !isWanted ? RANK.sure : isText ? RANK.category : RANK.worded;
  const mayGuess = !hints.hasSharedAnswer && (!row.isOurs || taken.has("choices"));
  const fields = row.free.filter(({ key, value }) => FIELD.test(key) && !/list|records|object/.test(kindOf(value)));
  const isSure = row.namedFor("expected").some((column) => row.rankOf(column) <= RANK.sure);
  if (fields.length > 1 && mayGuess && isWanted && !isSure && row.isOpen("expected")) row.take("expected", fields);
  const isCandidate = (column: Column) => row.isFirm(column) || (mayGuess && row.rankOf(column) <= weakest);
  row.takeBest("expected", row.namedFor("expected").filter(isCandidate));
  if (row.isHeaderless && row.isOpen("expected") && prompt) row.take("expected", row.columns.slice(-1));

  const answer = row.holder("expected");
  if (answer && !hints.given.has("expected") && isBehaviour(answer, row)) {
    taken.delete("expected");
    row.take("rubric", [answer, ...row.free.filter(({ key }) => /^facts$/i.test(key))]);
    row.take("contains", keywords);
  } else {
    const areChecks = (column: Column) => !answer || answersContainKeywords(hints.sample(), answer, column);
    row.take("contains", keywords.filter(areChecks));
  }
}

/** Beside other checks, `expect: answer` and `expect: refuse` say what the reply should do, and not what it should say. */
function isBehaviour(answer: Column, { hints, isOurs }: Assignment): boolean {
  if (isOurs || !/^expect/i.test(answer.key) || !BEHAVIOUR.test(asText(answer.value))) return false;
  const rows = hints.sample();
  const namesCheck = (key: string) => isCriterion(roleOfName(key)) || /^facts$/i.test(key);
  return (
    rows.some((row) => Object.keys(row).some((key) => meaningOf(key).kind === "other" && namesCheck(key))) &&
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
