import { UsageError } from "../core/errors.js";
import { describeEstimate, estimatePlan, needsConfirmation } from "../workspace/estimate.js";
import type { Plan } from "../workspace/plan-run.js";
import { EXIT } from "./exit.js";
import { note } from "./output.js";
import type { RunFlags } from "./run-flags.js";

/** In a terminal, shows what a large run would cost and asks first. Throws if the answer is no. */
export async function confirmSpending(plan: Plan, { yes }: Pick<RunFlags, "yes">): Promise<void> {
  if (yes || !isInteractive()) return;
  await plan.authorize();
  const estimate = await estimatePlan(plan);
  if (!needsConfirmation(estimate)) return;
  if (!(await askInTerminal(`${describeEstimate(estimate)}. Run?`))) throw new UsageError("Nothing was run.");
}

export const isInteractive = () => process.stdin.isTTY && process.stderr.isTTY;

/** Only a yes is a yes. */
export async function askInTerminal(question: string): Promise<boolean> {
  const { createInterface } = await import("node:readline/promises");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** Aborts at the first Ctrl+C, so that the run can end in good order. The second ends the process. */
export function interruption(clearScreen?: () => void): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(EXIT.none);
      clearScreen?.();
      note("\nStopping. Everything that has finished is saved.");
      controller.abort();
    });
  }
  return controller.signal;
}
