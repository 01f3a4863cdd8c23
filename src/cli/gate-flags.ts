import { type Command, InvalidArgumentError } from "commander";

/** The flags that choose one run of a matrix. */
export function addChoiceFlags(command: Command): Command {
  return command
    .option("-m, --model <name>", "which model's run, where there are several")
    .option("--template <name>", "which prompt's run, where there are several");
}

export function scoreGap(text: string): number {
  if (!/^(\d+\.?\d*|\.\d+)(e-?\d+)?$/.test(text)) {
    throw new InvalidArgumentError("It must be a number of 0 or more, such as 0.02 for two points in a hundred.");
  }
  return Number(text);
}
