import type { Command } from "commander";
import { UsageError } from "../../core/errors.js";
import { interruption } from "../interaction.js";
import { EXIT, note, print, printFindings, printJson } from "../output.js";
import { carryOut } from "../present-runs.js";
import { everyFewSeconds, followWaits } from "../progress.js";
import { addJudgeFlags, choiceAt, collect, engineOf, type RunFlags } from "../run-flags.js";

interface Flags extends Omit<RunFlags, "template"> {
  template?: string[];
  question?: string;
  stopEarly?: boolean;
}

export function preferCommand(program: Command): void {
  const command = program
    .command("prefer")
    .description("ask a judge which of two runs gave the better replies")
    .argument("<baseline>", "a baseline, a run's file, a JSON report, or a test file, meaning its current run")
    .argument("<candidate>", "the same")
    .option("--question <text>", "what better means; by default, more correct and helpful")
    .option("--stop-early", "end as soon as the evidence decides, as a race does")
    .option("-m, --model <name>", "this model's run; given twice, the baseline's and then the candidate's", collect)
    .option("--template <name>", "likewise, this prompt's run", collect)
    .option("--dry-run", "show the calls, tokens and price, and call no model");
  addJudgeFlags(command).action(prefer);
}

async function prefer(baseline: string, candidate: string, { model = [], template = [], ...flags }: Flags) {
  const { describePreference } = await import("../../core/prefer/preference.js");
  if (model.length > 2 || template.length > 2) throw new UsageError("Give --model or --template once for each side.");
  const side = (name: string, at: 0 | -1) => ({ name, ...choiceAt(at, { model, template }) });
  const engine = engineOf(flags);
  const asking = await engine.askPreference([side(baseline, 0), side(candidate, -1)], flags);
  const plan = await engine.plan(asking.request, asking);
  const finished = await carryOut(plan, flags, () =>
    asking.execute(plan, { signal: interruption(), watch: followWaits().watch }, everyFewSeconds()),
  );
  if (!finished) return;

  const { preference, outcomes, run } = finished;
  const { stop, errors, win_rate } = preference;
  const refused = win_rate === null && (stop?.kind === "auth" || stop?.kind === "unknown_model");
  process.exitCode = refused ? EXIT.usage : stop || errors > 0 ? EXIT.none : EXIT.passed;
  if (flags.json) return printJson({ ...preference, outcomes, file: run.paths?.rows });
  const { verdict, ...said } = describePreference(preference);
  printFindings([verdict, ...Object.values(said).flatMap((line) => line || [])]);
  if (run.paths?.report) print(`The judge's reasons: ${run.paths.report}`);
  if (stop || errors > 0) note("Run it again to go on. No verdict is bought twice.");
}
