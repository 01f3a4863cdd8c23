import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Editor } from "../support/editor.js";
import type { Observation } from "./editor-probe.js";

export interface Rig {
  editor: Editor;
  /** The folder of the probe, an extension that shares the host with EvalLens. */
  probe: string;
}

/** Has the probe run commands, parted by "; ". Each further word is an argument: `LINE:COLUMN`, or a file of the workspace. */
export function order({ probe }: Rig, command: string): void {
  writeFileSync(join(probe, "draft"), command);
  renameSync(join(probe, "draft"), join(probe, "order"));
}

export function observed({ probe }: Rig, kind: Observation["kind"], since: number): number[] {
  const file = join(probe, "observed.jsonl");
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  const all = lines.map((line): Observation => JSON.parse(line));
  return all.filter((one) => one.kind === kind && one.at >= since).map(({ ms }) => ms);
}

export async function until(holds: () => boolean | Promise<boolean>, limitMs = 300_000): Promise<void> {
  for (const deadline = Date.now() + limitMs; !(await holds()); await setTimeout(25)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${holds}`);
  }
}

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
