import { type Command, InvalidArgumentError } from "commander";
import type { RunChoice } from "../workspace/find-run.js";
import { collect } from "./run-flags.js";

export interface ChoiceFlags {
  model?: string[];
  template?: string[];
}

/** The flags that choose among the runs of a matrix. */
export function addChoiceFlags(command: Command): Command {
  return command
    .option("-m, --model <name>", "only this model's runs", collect)
    .option("--template <name>", "only this prompt's runs", collect);
}

/** A flag that is given twice chooses the baseline and then the candidate. */
export function choicesOf({ model = [], template = [] }: ChoiceFlags): [before: RunChoice, after: RunChoice] {
  return [
    { model: model[0], template: template[0] },
    { model: model.at(-1), template: template.at(-1) },
  ];
}

export function scoreGap(text: string): number {
  if (!/^(\d+\.?\d*|\.\d+)(e-?\d+)?$/.test(text)) {
    throw new InvalidArgumentError("It must be a number of 0 or more, such as 0.02 for two points in a hundred.");
  }
  return Number(text);
}
