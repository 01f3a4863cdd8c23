import { cpSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { CLI, DATA, HAS_DATA } from "../support/paths.js";
import type { Bench } from "./figure.js";
import { measureProcess, type ProcessOptions, scratch } from "./measure-process.js";

/** A new workspace with all of MMLU. */
export function mmluWorkspace(): string {
  if (!HAS_DATA) throw new Error("Set EVALLENS_TEST_DATA to a folder with a Pulze Evals checkout in pulze-evals/.");
  const root = scratch();
  cpSync(join(DATA, "pulze-evals/mmlu"), join(root, "mmlu"), { recursive: true });
  return root;
}

export function evallens({ node }: Bench, args: string, url: string, options: ProcessOptions) {
  const env = { OPENAI_BASE_URL: url, OPENAI_API_KEY: "benchmark", LLM_MODEL: "gpt-4o-mini", ...options.env };
  return measureProcess(node, [CLI, ...args.split(" ")], { ...options, env });
}

export function megabytesIn(folder: string, ending = ""): number {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(ending));
  return files.reduce((sum, file) => sum + statSync(join(folder, file)).size, 0) / 1e6;
}
