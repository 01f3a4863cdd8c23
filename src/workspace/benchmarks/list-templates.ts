import type { Problem } from "../../core/problem.js";
import type { Workspace } from "../workspace.js";
import { findBenchmark } from "./find-benchmarks.js";
import { findTemplates } from "./find-templates.js";

export interface TemplateInfo {
  /** What `--template` takes. */
  name: string;
  description: string;
  /** Absolute; absent for one that is built in. */
  path?: string;
  dimensions: string[];
  rater?: string;
  /** A template with problems cannot be used. */
  problems: Problem[];
}

/** The template that each name stands for: in this benchmark, or in one that has none of its own. */
export async function listTemplates(workspace: Workspace, benchmark?: string): Promise<TemplateInfo[]> {
  const all = await findTemplates(workspace, benchmark ? await findBenchmark(workspace, benchmark) : undefined);
  return all
    .filter((found) => found === all.find(({ name }) => name === found.name))
    .map(({ name, path, template, problems }) => {
      const dimensions = template?.rating.dimensions.map((dimension) => dimension.name) ?? [];
      return { name, description: template?.description ?? "", path, dimensions, rater: template?.rater, problems };
    })
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}
