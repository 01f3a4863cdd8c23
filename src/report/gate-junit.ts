import { describeDifference, formatScore } from "../core/gate/gate-wording.js";
import { gateConsole } from "./gate-console.js";
import type { GateReport } from "./gate-outline.js";
import { type JunitCase, openTag, testcaseXml, XML_DECLARATION } from "./junit-xml.js";
import { runLabel } from "./run-label.js";

/** Green exactly when the gate passes, so broken cases are failures only when it fails. */
export function gateJunit(report: GateReport): string {
  const { verdict, reasons, scorers, mustPassFailed, broken } = report;
  const classname = `Gate: ${runLabel(report.candidate)}`;
  const failure = (type: string, text: string): JunitCase["problem"] =>
    verdict === "fail" ? { tag: "failure", type, text } : { tag: "skipped", type, text };
  const tag = verdict === "fail" ? "failure" : "error";
  const mustPass = new Set(mustPassFailed.map(({ id }) => id));

  const cases: JunitCase[] = [
    {
      name: "Verdict",
      classname,
      problem: report.ok ? undefined : { tag, type: verdict, text: reasons.join("\n") },
      output: gateConsole(report),
    },
    ...scorers.map(({ scorer, baseline, candidate, difference, status }): JunitCase => {
      const change = difference ? `: ${describeDifference(difference)}` : "";
      const text = `${scorer} ${status}, from ${formatScore(baseline)} to ${formatScore(candidate)}${change}`;
      const regressed = status === "regressed" || status === "missing";
      const unsettled = status === "unsettled" ? ({ tag: "skipped", type: status, text } as const) : undefined;
      return {
        name: `Scorer ${scorer}`,
        classname,
        problem: regressed ? failure(status, text) : unsettled,
        output: text,
      };
    }),
    ...[...mustPassFailed, ...broken.filter(({ id }) => !mustPass.has(id))].map(({ id, reason = "" }) => {
      const problem = failure(mustPass.has(id) ? "must-pass" : "broken", reason);
      return { name: `Case ${id}`, classname, problem };
    }),
  ];
  const count = (kind: string) => cases.filter(({ problem }) => problem?.tag === kind).length;
  const counts = { tests: cases.length, failures: count("failure"), errors: count("error") };
  return [
    `${XML_DECLARATION}${openTag("testsuites", { name: "EvalLens", ...counts })}\n`,
    `  ${openTag("testsuite", { name: classname, ...counts, skipped: count("skipped") })}\n`,
    ...cases.map(testcaseXml),
    "  </testsuite>\n</testsuites>\n",
  ].join("");
}
