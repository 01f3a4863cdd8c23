import { UsageError } from "../core/errors.js";
import { describeEstimate, needsConfirmation } from "../core/estimate.js";
import { plural } from "../core/wording.js";
import type { RunPlan } from "../engine/engine.js";
import { EXIT, note } from "./output.js";
import type { RunFlags } from "./run-flags.js";

/** In a terminal, shows what a large run would cost and asks first. Throws if the answer is no. */
export async function confirmSpending(plan: RunPlan, { yes }: Pick<RunFlags, "yes">): Promise<void> {
  if (yes || !isInteractive()) return;
  await plan.authorize();
  const estimate = await plan.estimate();
  if (!needsConfirmation(estimate)) return;
  if (!(await askInTerminal(`${describeEstimate(estimate)}. Run?`))) throw new UsageError("Nothing was run.");
}

/** In a terminal, asks whether the plan should take these replies. Elsewhere it says how to. */
export async function offerStoredReplies(plan: RunPlan, { yes }: Pick<RunFlags, "yes">): Promise<void> {
  const stored = await plan.storedForRace();
  if (stored === 0) return;
  const found = `${plural(stored, "reply", "replies")} that this may need ${stored === 1 ? "is" : "are"} stored.`;
  if (yes || !isInteractive()) return note(`${found} Add --reuse to buy only the rest.`);
  const answer = await ask(`${found} Buy only the rest? [Y/n] `);
  if (answer === undefined) throw new UsageError("Nothing was run.");
  plan.request.reuse = !/^no?$/i.test(answer);
}

export const isInteractive = () => process.stdin.isTTY && process.stderr.isTTY;

/** Only a yes is a yes. */
export async function askInTerminal(question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await ask(`${question} [y/N] `)) ?? "");
}

/** Nothing, after Ctrl+C or Ctrl+D. */
async function ask(question: string): Promise<string | undefined> {
  const { createInterface } = await import("node:readline/promises");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(question).catch(() => undefined);
  terminal.close();
  return answer?.trim();
}

/** Aborts at the first Ctrl+C, so that the run can end in good order. The second ends the process. */
export function interruption(clearScreen?: () => void): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"] as const) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(EXIT.none);
      clearScreen?.();
      note("\nStopping. Everything that has finished is saved.");
      controller.abort();
    });
  }
  return controller.signal;
}
