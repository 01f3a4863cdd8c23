import type { Command } from "commander";
import { describeImport, type ImportOptions } from "../../core/imported.js";
import { plural } from "../../core/wording.js";
import { print, printFindings, printJson } from "../output.js";
import { engineOf } from "../run-flags.js";

export function importCommand(program: Command): void {
  program
    .command("import")
    .description("write a test file from a varied, masked sample of a log")
    .argument("<file>", "OpenAI or Anthropic messages, OpenTelemetry spans, a Langfuse or LangSmith export, or a table")
    .option("-o, --output <file>", "the test file to write; by default, the log's name with .eval.yaml")
    .option("--limit <n>", "the most cases; 100 by default", Number)
    .action(async (log: string, { json, ...options }: ImportOptions & { json?: boolean }) => {
      const imported = await engineOf().importLog(log, options);
      if (json) return printJson(imported);
      const { file, cases } = imported;
      printFindings([`Wrote ${plural(cases, "case")} to ${file}`, ...describeImport(imported)]);
      print(`\nNext: evallens ${/\s/.test(file) ? `"${file}"` : file}`);
    });
}
