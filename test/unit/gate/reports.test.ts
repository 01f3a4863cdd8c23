import { describe, expect, it } from "vitest";
import { type Run, streamed } from "../../../src/core/run.js";
import type { GateReport } from "../../../src/report/gate-outline.js";
import { type GateFormat, gateReport, gateReports, gateText } from "../../../src/report/gate-report.js";
import { junitReport } from "../../../src/report/junit-report.js";
import { markdownReport } from "../../../src/report/markdown-report.js";
import { makeRun } from "../../support/make-run.js";
import { times } from "../../support/random.js";

const inFormat =
  (format: GateFormat) =>
  (...reports: GateReport[]) =>
    gateText(gateReports(reports), format);
const gateConsole = inFormat("console");
const gateJunit = inFormat("junit");
const gateMarkdown = inFormat("markdown");

const HOSTILE = '@team <img src=x> a|b `c` ]]> & "q"\n# \u001b[2J\u0000\ud800 🙂';
const hostile = (value: number) => ({
  values: { exact: value },
  name: HOSTILE,
  tags: [HOSTILE],
  model_answer: HOSTILE,
  scores: { exact: { value, passed: value === 1, reason: HOSTILE } },
});
const failed = gateReport(makeRun([hostile(1), 1, 0]), makeRun([hostile(0), 0, 1]));

async function textOf(report: typeof junitReport, ...runs: Run[]): Promise<string> {
  let text = "";
  for await (const chunk of report(runs.map(streamed))) text += chunk;
  return text;
}

describe("JUnit", () => {
  it("counts failures and errors apart, and shows an unfinished run as an error", async () => {
    const xml = await textOf(junitReport, makeRun([1, 0, "server"]), makeRun([1], { state: "stopped", planned: 5 }));
    expect(xml).toContain('<testsuites name="EvalLens" tests="5" failures="1" errors="2">');
    expect(xml.match(/<testcase /g)).toHaveLength(5);
    expect(xml).toContain('<error message="Unfinished: 1 of 5 results."');
  });

  it("keeps a model's text as text", async () => {
    for (const xml of [await textOf(junitReport, makeRun([hostile(0)])), gateJunit(failed)]) {
      expect(xml).toContain("&lt;img src=x&gt; a|b `c` ]]&gt; &amp; &quot;q&quot;\n# \\u001b[2J\\u0000\\ud800 🙂");
      expect(xml.replaceAll("\n", "")).not.toMatch(/<img|\p{Cc}|\p{Cs}/u);
    }
  });

  it("is green exactly when the gate passes", () => {
    expect(gateJunit(gateReport(makeRun([1, 0]), makeRun([0, 1])))).toContain('failures="0" errors="0" skipped="1"');
    expect(gateJunit(gateReport(makeRun([1, 1]), makeRun([1])))).toContain('failures="0" errors="1"');
    expect(gateJunit(failed)).toContain('failures="4" errors="0"');
  });
});

describe("Markdown", () => {
  it("keeps a model's text within a code span and within its cell", async () => {
    for (const markdown of [await textOf(markdownReport, makeRun([hostile(0)])), gateMarkdown(failed)]) {
      expect(markdown).toContain("`` @team <img src=x> a\\|b `c` ]]>");
      expect(markdown.replace(/`` .*? ``/g, "")).not.toMatch(/@team|<img/);
    }
  });

  it("gives as the cost what the run paid: its judge, and not the replies that it reused", async () => {
    const row = { values: { exact: 1 }, cost_usd: 1, judge_cost_usd: 0.25 };
    expect(await textOf(markdownReport, makeRun([row, { ...row, reused: true }]))).toContain("| $1.50 |");
  });

  it("fits in a GitHub comment however much broke", async () => {
    const long = "word ".repeat(500);
    const run = (value: number) =>
      makeRun(times(3000, (at) => ({ ...hostile(value), name: long, model_answer: long, tags: [`${at} ${long}`] })));
    expect(gateMarkdown(gateReport(run(1), run(0)))).toContain("…and 2,975 more.");
    const report = gateReport(run(1), run(0));
    for (const models of [1, 12]) expect(gateMarkdown(...times(models, () => report)).length).toBeLessThan(65_536);
    expect((await textOf(markdownReport, run(0))).length).toBeLessThan(65_536);
  });
});

it("always shows the broken and fixed cases, the worst tags and the paired difference", () => {
  for (const report of [failed, gateReport(makeRun([1]), makeRun([1]))]) {
    for (const text of [gateConsole(report), gateMarkdown(report), gateJunit(report)]) {
      expect(text).toMatch(/Broken \(\d\).*Fixed \(\d\).*Worst tags \(\d\)/s);
      expect(text).toMatch(/Difference in score: \S+ \(95% interval \S+ to \S+, p = /);
    }
  }
  expect(gateConsole(failed)).not.toContain("\u001b");
});

it("calls a case that has neither name nor id by the end of its question", () => {
  const question = `${"Classify this review. ".repeat(10)}\nThe sole came off`;
  const run = (exact: number) => makeRun([{ values: { exact }, question_id: "b8daeffddd1d", question }]);
  expect(gateConsole(gateReport(run(1), run(0)))).toMatch(
    /Classify this review\. ….* The sole came off +passed +failed/,
  );
});
