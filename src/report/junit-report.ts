import { isWaiting, whyNotPassed } from "../core/browse/causes.js";
import { transcriptOf } from "../core/browse/conversations.js";
import type { Result } from "../core/result.js";
import type { RunHeader, StreamedRun } from "../core/run.js";
import { clip, describeUnfinished, runLabel } from "../core/wording.js";

/** One test suite per run and one test case per row. A run that ended early has an error of its own, so it is never green. */
export async function* junitReport(runs: StreamedRun[]): AsyncIterable<string> {
  const total = { tests: 0, failures: 0, errors: 0 };
  for (const counts of runs.map(({ header }) => countsOf(header))) {
    for (const key of ["tests", "failures", "errors"] as const) total[key] += counts[key];
  }
  yield documentStart(total);
  for (const { header, rows } of runs) {
    const name = runLabel(header);
    const time = seconds(header.summary.latency.sum);
    yield `  ${openTag("testsuite", { name, ...countsOf(header), time, timestamp: header.started_at.slice(0, 19) })}\n`;
    for await (const row of rows()) yield testcaseXml(toCase(row, header, name));
    const text = describeUnfinished(header);
    const problem = text ? ({ tag: "error", type: "unfinished", text } as const) : undefined;
    if (problem) yield testcaseXml({ name: "The run finishes", classname: name, problem });
    yield "  </testsuite>\n";
  }
  yield "</testsuites>\n";
}

function countsOf(header: RunHeader) {
  const { total, failed, errors, waiting } = header.summary;
  const unfinished = describeUnfinished(header) ? 1 : 0;
  return {
    tests: total + unfinished,
    failures: failed,
    errors: errors - (waiting ?? 0) + unfinished,
    skipped: waiting,
  };
}

function toCase(row: Result, { repeat }: RunHeader, classname: string): JunitCase {
  // CI servers merge cases of one name, and only ids are unique.
  const { question_id: id, name: title = id } = row;
  const unique = id.startsWith(title) ? id : `${title} [${id}]`;
  const name = repeat > 1 ? `${unique} (repeat ${row.repeat + 1})` : unique;
  if (row.status === "passed") return { name, classname, ms: row.latency_ms };
  const tag = isWaiting(row) ? "skipped" : row.status === "error" ? "error" : "failure";
  const text = clip(whyNotPassed(row), LONGEST_TEXT);
  const output = row.turns ? transcriptOf(row, LONGEST_TEXT) : clip(row.model_answer, LONGEST_TEXT);
  return { name, classname, ms: row.latency_ms, problem: { tag, type: row.error?.kind ?? "check", text }, output };
}

const LONGEST_TEXT = 4000;

export interface JunitCase {
  name: string;
  classname: string;
  ms?: number | null;
  problem?: { tag: "failure" | "error" | "skipped"; type: string; text: string };
  output?: string;
}

export function documentStart(counts: { tests: number; failures: number; errors: number }): string {
  return `<?xml version="1.0" encoding="UTF-8"?>\n${openTag("testsuites", { name: "EvalLens", ...counts })}\n`;
}

export function testcaseXml({ name, classname, ms, problem, output }: JunitCase): string {
  const parts = [`    ${openTag("testcase", { name, classname, time: seconds(ms) })}`];
  if (problem) {
    const { tag, type, text } = problem;
    const attributes = { message: text.split("\n", 1)[0], type: tag === "skipped" ? undefined : type };
    parts.push(`${openTag(tag, attributes)}${escapeXml(text)}</${tag}>`);
  }
  if (output) parts.push(`<system-out>${escapeXml(output)}</system-out>`);
  return `${parts.join("")}</testcase>\n`;
}

export function openTag(tag: string, attributes: Record<string, string | number | undefined>): string {
  const pairs = Object.entries(attributes).filter(([, value]) => value !== undefined);
  const written = pairs.map(([key, value]) => ` ${key}="${escapeXml(String(value)).replace(/[\t\n]/g, reference)}"`);
  return `<${tag}${written.join("")}>`;
}

function seconds(ms: number | null | undefined): string | undefined {
  return typeof ms === "number" ? (ms / 1000).toFixed(3) : undefined;
}

/** XML 1.0 cannot hold most control characters or half a surrogate pair, even escaped, so they are spelt out. */
function escapeXml(text: string): string {
  return text
    .replace(/[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu, spellOut)
    .replace(/[&<>"\r]/g, reference);
}

const spellOut = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
const NAMED: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
const reference = (character: string) => NAMED[character] ?? `&#${character.charCodeAt(0)};`;
