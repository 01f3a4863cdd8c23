import { formatCount, plural } from "../../core/wording.js";
import type { BenchmarkInfo, SubjectInfo } from "../../workspace/benchmarks/list-contents.js";
import type { Project } from "../projects/project.js";
import { byFolder, LOOKS, type Row } from "./rows.js";

export interface BenchmarkSubject {
  project: Project;
  benchmark: string;
  /** All of them, when absent. */
  subjects?: string[];
}

/** Benchmarks and their subjects, whether their data is here or is still to be downloaded. */
export function benchmarkRows(projects: Project[]): Promise<Row[]> {
  const rowsOf = async (project: Project) =>
    (await project.engine.listBenchmarks()).map((info) => benchmarkRow(project, info));
  return byFolder(
    projects.filter(({ isLoose }) => !isLoose),
    rowsOf,
  );
}

/** The benchmarks of the selected rows, each once, with the subjects that were selected in it. */
export function benchmarksIn(rows: (Partial<BenchmarkSubject> | undefined)[]): BenchmarkSubject[] {
  const found: BenchmarkSubject[] = [];
  for (const row of rows) {
    const { project, benchmark, subjects } = row ?? {};
    if (!project || !benchmark) continue;
    const same = found.find((one) => one.project === project && one.benchmark === benchmark);
    if (same) same.subjects = same.subjects && subjects && [...same.subjects, ...subjects];
    else found.push({ project, benchmark, subjects });
  }
  return found;
}

/** How much can be run of benchmarks of these sizes, the least first. The size of one that is not downloaded is 0. */
export function amountsOf(sizes: number[]): { label: string; description?: string; limit?: number }[] {
  const isKnown = !sizes.includes(0);
  const samples = [100, 1000]
    .filter((limit) => !isKnown || 2 * limit < Math.max(...sizes))
    .map((limit) => ({
      label: `A sample of ${plural(limit, "question")}${sizes.length > 1 ? " from each" : ""}`,
      // The widest that a 95% interval gets, which is at a pass rate of a half.
      description: `about ±${Math.round(98 / Math.sqrt(limit))} points; the same for every model`,
      limit,
    }));
  const total = sizes.reduce((sum, size) => sum + size, 0);
  return [...samples, { label: isKnown ? `All ${plural(total, "question")}` : "All questions" }];
}

export function describeData({ data, cases, subjects, problems }: BenchmarkInfo): string {
  if (data === "missing") return "not downloaded";
  const here = subjects.filter(({ present }) => present).length;
  const share = data === "partial" ? `${formatCount(here)} of ${plural(subjects.length, "subject")}, ` : "";
  return `${share}${plural(cases, "question")}${problems.length > 0 ? `, ${plural(problems.length, "problem")}` : ""}`;
}

function benchmarkRow(project: Project, info: BenchmarkInfo): Row & BenchmarkSubject {
  const { id, title, description, licence, data, subjects, problems } = info;
  return {
    project,
    benchmark: id,
    id,
    label: title,
    description: describeData(info),
    tooltip: [description, licence && `Licence: ${licence}`, problems[0]?.message].filter(Boolean).join("\n"),
    look: problems.length > 0 ? LOOKS.error : data === "missing" ? REMOTE : { icon: "library" },
    context: `benchmark${data === "missing" ? "" : " present"}${data === "present" ? "" : " downloadable"}`,
    children: async () => subjects.map((subject) => subjectRow(project, id, subject)),
  };
}

function subjectRow(
  project: Project,
  benchmark: string,
  { name, present, downloadable, cases }: SubjectInfo,
): Row & BenchmarkSubject {
  const absent = downloadable ? "not downloaded" : "not published; add your own file";
  return {
    project,
    benchmark,
    subjects: [name],
    id: name,
    label: name,
    description: present ? plural(cases, "question") : absent,
    look: present ? { icon: "book" } : REMOTE,
    context: `subject${present ? " present" : downloadable ? " downloadable" : ""}`,
  };
}

const REMOTE = { icon: "cloud", color: "disabledForeground" };
