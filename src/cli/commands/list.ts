import type { Command } from "commander";
import { formatProblem } from "../../core/problem.js";
import { plural } from "../../core/wording.js";
import { terminalText } from "../../report/terminal-text.js";
import type { BenchmarkInfo } from "../../workspace/benchmarks/list-benchmarks.js";
import type { TemplateInfo } from "../../workspace/benchmarks/list-templates.js";
import { fromHere, print, printJson } from "../output.js";
import { workspaceOf } from "../run-flags.js";

export function listCommand(program: Command): void {
  program
    .command("list")
    .description("show the benchmarks and their subjects, the rating templates and the test files")
    .option("--json", "print one JSON document")
    .action(async ({ json }: { json?: boolean }) => {
      const { listContents } = await import("../../workspace/list-contents.js");
      const contents = await listContents(workspaceOf());
      if (json) return printJson(contents);
      const sections = {
        Benchmarks: contents.benchmarks.flatMap(benchmarkLines),
        Templates: contents.templates.flatMap(templateLines),
        "Test files": contents.test_files.length > 0 ? contents.test_files : ["None. `evallens init` writes one."],
      };
      const texts = Object.entries(sections).map(([heading, lines]) => [heading, ...lines].join("\n  "));
      print(terminalText(fromHere(texts.join("\n\n"))));
    });
}

function benchmarkLines({ id, title, data, cases, subjects, problems }: BenchmarkInfo): string[] {
  const here = subjects.filter(({ present }) => present).length;
  const size = `${plural(cases, "case")} in ${here < subjects.length ? `${here} of ` : ""}${plural(subjects.length, "subject")}`;
  const state = {
    present: size,
    partial: `${size}; \`evallens download ${id}\` fetches more`,
    missing: `${plural(subjects.length, "subject")}, not downloaded; \`evallens download ${id}\` fetches it`,
  }[data];
  const names = subjects.map(({ name, present, downloadable }) => {
    if (present || (downloadable && data === "missing")) return name;
    return `${name} (${downloadable ? "not downloaded" : "not published"})`;
  });
  const [problem] = problems;
  const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : "";
  const details = [...wrapped(names), ...(problem ? [formatProblem(problem) + more] : [])];
  return [`${id}${title === id ? "" : ` (${title})`}: ${state}`, ...details.map((line) => `    ${line}`)];
}

function templateLines({ name, path, dimensions, problems: [problem] }: TemplateInfo): string[] {
  return [`${name} (${path ?? "built in"})`, `    ${problem ? formatProblem(problem) : dimensions.join(", ")}`];
}

function wrapped(names: string[]): string[] {
  const width = Math.min(process.stdout.columns || 120, 120) - 8;
  const lines: string[] = [];
  for (const name of names) {
    const last = lines.pop();
    if (last === undefined) lines.push(name);
    else lines.push(...(last.length + name.length < width ? [`${last}, ${name}`] : [`${last},`, name]));
  }
  return lines;
}
