import { isWaiting, whyNotPassed } from "../core/browse/causes.js";
import { formatProblem } from "../core/problem.js";
import { spentInAll } from "../core/summary.js";
import {
  clip,
  describeDifference,
  describeTotals,
  describeUnfinished,
  formatCost,
  formatCount,
  listSome,
  runLabel,
} from "../core/wording.js";
import type { AgentEngine } from "../engine/agent-engine.js";
import type { GateReport } from "../report/gate-outline.js";
import type { BriefRow, Listing } from "../workspace/catalog/listing.js";
import type { FinishedRun } from "../workspace/planning/run-request.js";

/** Each test file, with where its cases stand. */
export async function describeFiles(agent: AgentEngine, page: number): Promise<string> {
  const entries = await agent.testFiles();
  if (entries.length === 0)
    return "There is no test file. Write one named NAME.eval.yaml, with a list under test_cases.";
  return paged(entries, page, 20, "test files", async (entry) => {
    const standing = entry.isAtHand ? await describeStanding(await entry.list()) : "large; list it by name";
    return `${entry.suite.name}: ${standing}`;
  });
}

export async function describeCases(listing: Listing, page: number): Promise<string> {
  const cases = await paged(listing.cases, page, 40, "cases", ({ id, input }) => {
    return `${text(id, LONGEST_ID)} ${WORDS[listing.stateOf(id)?.kind ?? "notRun"]}: ${text(input, 70)}`;
  });
  const problems = listing.file.problems.slice(0, 5).map((problem) => clip(formatProblem(problem), 400));
  return [await describeStanding(listing), ...problems, cases].join("\n");
}

export async function describeStanding(listing: Listing): Promise<string> {
  const standing = await listing.standing();
  const counts = Object.entries(WORDS).flatMap(([kind, word]) => {
    const { length } = standing[kind as keyof typeof WORDS];
    return length > 0 ? `${formatCount(length)} ${word}` : [];
  });
  const errors = listing.file.problems.filter(({ severity }) => severity === "error").length;
  const problems = errors > 0 ? `; problems that stop a run: ${formatCount(errors)}` : "";
  return `${counts.join(", ") || "no cases"} on ${listSome(listing.standIn ? [listing.standIn] : listing.models)}${problems}`;
}

const WORDS = {
  passed: "passed",
  failed: "failed",
  error: "in error",
  waiting: "waiting for review",
  stale: "stale",
  notRun: "not run",
};

export async function describeRuns(runs: FinishedRun[]): Promise<string[]> {
  const lines: string[] = [];
  let [shown, more] = [0, 0];
  for (const [at, { header, rows }] of runs.entries()) {
    const { summary } = header;
    const cost = formatCost(spentInAll([summary]));
    const stored = summary.reused > 0 ? `, ${formatCount(summary.reused)} from stored replies` : "";
    if (at < 10) lines.push(`${runLabel(header)}: ${describeTotals(summary)}${stored}. Cost: ${cost}.`);
    if (at < 10 && header.state !== "complete") lines.push(clip(describeUnfinished(header) ?? "", 600));
    const unpassed = summary.total - summary.passed - (summary.waiting ?? 0);
    more += unpassed;
    for await (const row of unpassed > 0 && shown < MOST_SHOWN ? rows() : []) {
      if (row.status === "passed" || isWaiting(row)) continue;
      lines.push(`- ${text(row.question_id, LONGEST_ID)}: ${text(whyNotPassed(row), 200)}`);
      if (++shown === MOST_SHOWN) break;
    }
  }
  if (more > shown) lines.push(`…and ${formatCount(more - shown)} more, which read_failures gives.`);
  return lines;
}

const MOST_SHOWN = 5;

/** The current results that failed or had an error; or, whatever they are, those of one case at greater length. */
export async function describeFailures(agent: AgentEngine, listing: Listing, page: number, wanted?: string) {
  const one = listing.cases.find(({ id, name }) => wanted !== undefined && (id === wanted || name === wanted));
  if (wanted !== undefined && !one) return `There is no case ${text(wanted, LONGEST_ID)}. list_tests gives the ids.`;
  const rows = one
    ? listing.rowsOf(one.id)
    : listing.failing().flatMap((id) => listing.rowsOf(id).filter((row) => row.status !== "passed" && !isWaiting(row)));
  if (rows.length === 0)
    return `${one ? "This case has no result" : "No failures"}. ${await describeStanding(listing)}.`;
  const length = one ? 4000 : 400;
  return paged(rows, page, one ? 1 : MOST_SHOWN, one ? "results" : "failures", (row: BriefRow) => {
    const { span, input, system, expected } = listing.caseNamed(row.question_id, row.template) ?? {};
    const stale = listing.freshness.whyStale(row);
    const word = WORDS[isWaiting(row) ? "waiting" : row.status];
    const where = [
      row.model,
      row.template !== "default" && row.template,
      span && `${agent.nameOf(span.file)}:${span.line}`,
    ];
    const fields = {
      system: one && system,
      prompt: input,
      expected,
      reply: row.reply,
      "tool calls": row.tool_calls?.length ? JSON.stringify(row.tool_calls) : undefined,
      why: row.status === "passed" ? undefined : whyNotPassed(row),
    };
    return [
      `${text(row.question_id, LONGEST_ID)} ${word} (${where.filter(Boolean).join(", ")})${stale ? `; stale: ${stale}` : ""}`,
      ...Object.entries(fields).flatMap(([name, value]) =>
        value === undefined ? [] : `  ${name}: ${text([value].flat().join(" | "), length)}`,
      ),
    ].join("\n");
  });
}

export async function describeComparison(gates: GateReport[], against: string, page: number): Promise<string[]> {
  const lines = gates.slice(0, 10).flatMap(({ candidate, baseline, verdict, difference, reasons, ...cases }) => {
    const counts = (["broken", "fixed", "added", "removed", "edited", "flaky"] as const).flatMap((kind) =>
      cases[kind].length > 0 ? `${formatCount(cases[kind].length)} ${kind}` : [],
    );
    return [
      `${runLabel(candidate)} against the ${against} of ${baseline.model} from ${baseline.started_at}: ${VERDICTS[verdict]}.`,
      `Cases: ${counts.join(", ") || "none changed"}.`,
      ...(difference ? [`Score: ${describeDifference(difference)}. ${describeChance(difference.interval)}`] : []),
      ...reasons.slice(0, 3).map((reason) => clip(reason, 300)),
    ];
  });
  const changes = (["broken", "fixed"] as const).flatMap((kind) =>
    gates.flatMap((gate) =>
      gate[kind].map(({ id, reason }) => {
        const on = gates.length > 1 ? ` on ${gate.candidate.model}` : "";
        return `${kind}${on}: ${text(id, LONGEST_ID)}${reason ? `: ${text(reason, 200)}` : ""}`;
      }),
    ),
  );
  return [...lines, await paged(changes, page, 15, "changed cases", (line) => line)];
}

const VERDICTS = { pass: "no regression", fail: "regressed", inconclusive: "no verdict" };

const describeChance = ([low, high]: readonly [number, number]) =>
  low > 0 || high < 0 ? "That is more than chance." : "Chance could explain that.";

async function paged<Item>(
  items: Item[],
  page: number,
  size: number,
  nouns: string,
  describe: (item: Item) => string | Promise<string>,
): Promise<string> {
  const last = Math.max(1, Math.ceil(items.length / size));
  if (page > last) return `There is no page ${page}. The last is ${last}.`;
  const lines = await Promise.all(items.slice((page - 1) * size, page * size).map(describe));
  const next = page < last ? ` For more, ask for page ${page + 1}.` : "";
  if (last > 1) lines.push(`Page ${page} of ${formatCount(last)}, of ${formatCount(items.length)} ${nouns}.${next}`);
  return lines.join("\n");
}

const LONGEST_ID = 200;

/** In quotes and on one line, so that a model's words cannot pass for ours. */
const text = (value: string, length: number) => JSON.stringify(clip(value, length));
