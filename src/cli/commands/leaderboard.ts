import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { UsageError } from "../../core/errors.js";
import { LEADERBOARD_SORTS, type Leaderboard, type LeaderboardSort } from "../../core/leaderboard/leaderboard.js";
import type { RunHeader } from "../../core/run.js";
import { relativeName } from "../../engine/engine.js";
import { checkOutputPath, exportLeaderboard, formatFor, loadLeaderboardText } from "../../engine/reports.js";
import { note, print, printJson } from "../output.js";
import type { ReportFlags } from "../present-runs.js";
import { collect, engineOf, type RunFlags, wholeNumber } from "../run-flags.js";

interface Flags extends Pick<RunFlags & ReportFlags, "benchmark" | "subject" | "output" | "json"> {
  all?: boolean;
  sort: LeaderboardSort;
  topN?: number;
  export?: "html" | "csv";
}

export function leaderboardCommand(program: Command): void {
  program
    .command("leaderboard")
    .description("rank the models that have run a benchmark or a test file")
    .argument("[file]", "a test file")
    .option("-b, --benchmark <name>", "one benchmark")
    .option("--all", "across benchmarks, each weighing the same")
    .option("-s, --subject <name>", "rank on this subject of the benchmark alone (repeatable)", collect)
    .addOption(new Option("--sort <figure>", "the order of the rows").choices(LEADERBOARD_SORTS).default("average"))
    .option("--top-n <count>", "only the first rows", wholeNumber)
    .addOption(new Option("--export <format>", "also write it to a file").choices(["html", "csv"]))
    .option("-o, --output <path>", "the file to export to; by default in the results folder")
    .action(async (file: string | undefined, flags: Flags) => {
      const { subject: subjects, sort, topN, output } = flags;
      const format = output ? (formatFor(output, ["html", "csv"], flags.export) ?? "html") : flags.export;
      const engine = engineOf();
      checkOutputPath(output, file === undefined ? [] : [file]);
      const suite = suiteOf(file, flags);
      const leaderboard = await engine.leaderboard({ suite, subjects, sort, topN });
      for (const text of leaderboard.notes) note(text);
      const exported =
        format && (await exportLeaderboard(await engine.open(), leaderboard, format, output && resolve(output)));
      if (flags.json) return printJson({ ...asJson(leaderboard), exported });
      const table = (await loadLeaderboardText())(leaderboard);
      print(table || `No finished runs yet for ${suite ? leaderboard.title : "any benchmark"}.`);
      if (exported) print(`\nExported to ${exported}`);
    });
}

function suiteOf(file: string | undefined, flags: Flags): RunHeader["suite"] | undefined {
  const { benchmark, all, subject } = flags;
  if ([file, benchmark, all].filter((choice) => choice !== undefined).length !== 1) {
    throw new UsageError("Name one of --benchmark, --all or a test file.");
  }
  if (benchmark !== undefined) return { kind: "benchmark", name: benchmark };
  if (subject) throw new UsageError("--subject goes with --benchmark.");
  if (file === undefined) return undefined;
  if (!existsSync(file)) throw new UsageError(`There is no file ${file}. For a benchmark, use --benchmark.`);
  return { kind: "file", name: relativeName({ root: process.cwd() }, file) };
}

/** One list of rows, each naming its group and holding its breakdown by name, which is what a script wants. */
function asJson({ groups, ...rest }: Leaderboard) {
  const rows = groups.flatMap(({ label: group, source, columns, rows }) =>
    rows.map(({ cells, ...row }) => {
      const breakdown = Object.fromEntries(columns.flatMap((name, at) => (cells[at] ? [[name, cells[at]]] : [])));
      return { ...row, group, source, breakdown };
    }),
  );
  const cheapest = groups.flatMap(({ label: group, cheapest }) => (cheapest ? { group, ...cheapest } : []));
  return { cheapest, rows, ...rest };
}
