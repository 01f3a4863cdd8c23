import type { RunHeader } from "../../core/run.js";
import type { Route } from "../../report/viewer-messages.js";
import { showPanel } from "../panel/results-panel.js";
import { revealCase } from "../positions.js";
import type { Project } from "../projects/project.js";
import { confirm, inBackground, tell, trusted } from "../prompts.js";
import { runner } from "../running/runner.js";
import type { BenchmarkSubject } from "../views/benchmark-rows.js";
import type { Unfinished } from "../views/rows.js";
import { actingOn, type Given, projectFor, type Subject, testFileFor, testFilesNear } from "./subject.js";

/** The panel's views, baselines and pruning: about the row, the lens or the open test file where there is one. */
export const resultCommands = {
  showFailures,
  showLeaderboard: (given: From) => show(given, ({ benchmark }) => ({ view: "leaderboard", benchmark })),
  showCompare: (given: From) => show(given, ({ suite }) => ({ view: "compare", suite })),
  showReports: (given: From) => show(given, ({ suite }) => ({ view: "reports", suite })),
  showReview: (given: From) => show(given, ({ suite }) => ({ view: "review", suite })),
  showRun: ({ project, header }: Unfinished) => showPanel(project.folder, { view: "run", runIds: [header.id] }),
  showResults(given: Given) {
    const place = given ? undefined : [...runner.active][0]?.place;
    return place ? showPanel(place.project.folder, place.route) : showFailures(given);
  },
  reveal: ({ entry, cases }: Subject) => revealCase(entry, cases?.[0]),
  setBaseline: trusted(actingOn(testFileFor, async (subject) => (await import("./baselines.js")).setBaseline(subject))),
  prune: trusted(actingOn(() => projectFor(), prune)),
};

type From = Given | BenchmarkSubject;
type About = Partial<Subject & BenchmarkSubject & Pick<RunHeader, "suite">>;

function showFailures(given: From) {
  return show(given, ({ suite, cases }) => ({ view: "failures", suite, caseId: cases?.[0] }));
}

async function show(given: From, routeTo: (about: About) => Route): Promise<void> {
  const [only, another] = given && "project" in given ? [given] : testFilesNear(given);
  const about: About = only && !another ? only : {};
  const { entry, benchmark } = about;
  const project = await projectFor(about);
  if (project?.isLoose) return openLatestReport(project, entry?.suite);
  const suite = benchmark === undefined ? entry?.suite : ({ kind: "benchmark", name: benchmark } as const);
  return project && showPanel(project.folder, routeTo({ ...about, suite }));
}

/** The panel browses the workspace's folders, so a file from outside them gets its report instead. */
async function openLatestReport({ engine, root }: Project, suite: RunHeader["suite"] | undefined): Promise<void> {
  const history = suite && (await engine.history(suite));
  const [header] = history?.runs ?? [];
  if (history && header) await (await import("../panel/panel-actions.js")).openReport(history.rowsOf(header), root);
  else tell("This file has no results yet.");
}

async function prune({ engine }: Project): Promise<void> {
  const { describePrune, describeRuns } = await import("../../engine/reports.js");
  const plan = await inBackground("Looking for old runs", engine.planPrune());
  const { headline, details } = describePrune(plan, MOST_LINES);
  if (plan.groups.length === 0) return tell(headline);
  if (!(await confirm(headline, [...details, "This cannot be undone."].join("\n"), "Remove"))) return;
  tell(`Removed ${describeRuns(await inBackground("Removing old runs", engine.prune(plan)))}.`);
}

/** A dialog does not scroll. */
const MOST_LINES = 8;
