import vscode = require("vscode");

import { clip, plural } from "../../core/wording.js";
import type { BenchmarkInfo } from "../../workspace/benchmarks/list-contents.js";
import { selectModels } from "../models/model-picker.js";
import { pick, requireTrust, tell, withoutIcons } from "../prompts.js";
import { download } from "../running/before-run.js";
import { runner } from "../running/runner.js";
import { amountsOf, type BenchmarkSubject, benchmarksIn, describeData } from "../views/benchmark-rows.js";
import { askRunOptions } from "./run-options.js";
import { projectFor } from "./subject.js";

export const benchmarkCommands = {
  runBenchmark: (given?: BenchmarkSubject, selected = [given]) => runBenchmarks(selected, false),
  runBenchmarkWithOptions: (given?: BenchmarkSubject, selected = [given]) => runBenchmarks(selected, true),
  async downloadBenchmark(given?: BenchmarkSubject, selected = [given]) {
    const rows = benchmarksIn(selected);
    for (const { project, benchmark, subjects } of rows) if (!(await download(project, benchmark, subjects))) break;
    if (rows.length > 0) return;
    const project = await projectFor(given);
    if (!project) return;
    const lacking = (await project.engine.listBenchmarks()).filter(({ data }) => data !== "present");
    if (lacking.length === 0) return tell("Every benchmark has been downloaded.");
    const picked = await pickBenchmark(lacking, "Download Benchmark");
    return picked && download(project, picked.id);
  },
};

async function runBenchmarks(selected: (BenchmarkSubject | undefined)[], withOptions: boolean) {
  if (!requireTrust()) return;
  const rows = benchmarksIn(selected);
  const all = rows.length > 0 ? rows : [(await askForBenchmark()) ?? []].flat();
  const [first] = all;
  if (!first) return;
  const amount = withOptions ? { withOptions } : await askHowMuch(all, rows.length === 0);
  const models = amount && (await selectModels(first.project, { forBenchmark: true }));
  if (!amount || !models?.length) return;
  const templates = amount.withOptions && (await first.project.engine.listTemplates(first.benchmark));
  const chosen = templates ? await askRunOptions({ templates: templates.map(({ name }) => name) }) : { request: {} };
  if (!chosen) return;
  const tasks = all.map(({ project, benchmark, subjects = amount.subjects }) => ({
    project,
    ...chosen,
    request: { benchmark, subjects, models, limit: amount.limit, ...chosen.request },
  }));
  return runner.run(tasks, { showPanel: true });
}

type Amount = { limit?: number; subjects?: string[]; withOptions?: boolean };

/** A row of too few questions to sample is run without asking. */
async function askHowMuch(all: BenchmarkSubject[], always: boolean): Promise<Amount | undefined> {
  const found = await Promise.all(all.map(async (one) => ({ ...one, info: await infoOf(one) })));
  const sizes = found.map(({ info, subjects }) =>
    (info?.subjects ?? []).reduce((sum, { name, cases }) => sum + (subjects?.includes(name) === false ? 0 : cases), 0),
  );
  const amounts = amountsOf(sizes);
  const [only] = found.length === 1 ? found : [];
  const whole = only && !only.subjects && (only.info?.subjects.length ?? 0) > 1 ? only.info : undefined;
  if (amounts.length === 1 && !(always && whole)) return {};
  const subjects = { label: "Some subjects…" };
  const options = { label: "With options…", description: "another sample, repeats, a budget, a batch" };
  const choices: typeof amounts = [...amounts, ...(whole ? [subjects] : []), options];
  const title = `How Much of ${clip(found.map(({ info, benchmark }) => info?.title ?? benchmark).join(", "), 60)}?`;
  const picked = await pick(choices, (choice) => choice, { title });
  if (picked !== subjects || !only || !whole) return picked && { limit: picked.limit, withOptions: picked === options };
  const some = await askForSubjects(whole);
  const amount = some && (await askHowMuch([{ ...only, ...some }], false));
  return amount && { ...some, ...amount };
}

async function infoOf({ project, benchmark }: BenchmarkSubject): Promise<BenchmarkInfo | undefined> {
  return (await project.engine.listBenchmarks()).find(({ id }) => id === benchmark);
}

/** A benchmark that the user picks, with its subjects. */
export async function benchmarkFor(): Promise<BenchmarkSubject | undefined> {
  const picked = await askForBenchmark();
  const some = picked && (picked.info.subjects.length > 1 ? await askForSubjects(picked.info) : {});
  return picked && some && { project: picked.project, benchmark: picked.benchmark, ...some };
}

async function askForBenchmark() {
  const project = await projectFor();
  const info = project && (await pickBenchmark(await project.engine.listBenchmarks(), "Run Benchmark"));
  return info && { project, benchmark: info.id, subjects: undefined, info };
}

async function askForSubjects(info: BenchmarkInfo): Promise<{ subjects?: string[] } | undefined> {
  const items = info.subjects.map(({ name, present, cases }) => ({
    label: withoutIcons(name),
    description: present ? plural(cases, "question") : "not downloaded",
    name,
  }));
  const options = { title: "Which Subjects?", placeHolder: "Tick none to run them all", canPickMany: true as const };
  const picked = await vscode.window.showQuickPick(items, options);
  return picked && (picked.length > 0 ? { subjects: picked.map(({ name }) => name) } : {});
}

function pickBenchmark(all: BenchmarkInfo[], title: string): Promise<BenchmarkInfo | undefined> {
  return pick(all, (info) => ({ label: info.title, description: describeData(info), detail: info.description }), {
    title,
  });
}
