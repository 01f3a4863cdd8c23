import type { Project } from "../projects/project.js";
import { requireTrust } from "../running/trust.js";
import { pickModels } from "./model-picker.js";
import type { StoredKeys } from "./stored-keys.js";

/** Picks, and remembers, the models for every test file of a folder or for its benchmarks. Empty when cleared. */
export async function selectModels(project: Project, keys: StoredKeys, { forBenchmark = false } = {}) {
  // Listing models calls the endpoints that the workspace names.
  if (!requireTrust()) return undefined;
  const { models, benchmarkModels } = project.choices;
  const picked = await pickModels(
    project,
    keys,
    forBenchmark
      ? { title: "Run on Which Models?", current: benchmarkModels, many: true, withoutEditorModels: true }
      : { title: "Select Model", current: models, orMany: true, clear: "Use each test file's own models" },
  );
  if (picked)
    await project.choose({ [forBenchmark ? "benchmarkModels" : "models"]: picked.length > 0 ? picked : undefined });
  return picked;
}

export async function selectRater(project: Project, keys: StoredKeys): Promise<boolean> {
  if (!requireTrust()) return false;
  const { rater } = project.choices;
  const options = { title: "Select Rater", current: rater ? [rater] : undefined, clear: "Use the configured rater" };
  const picked = await pickModels(project, keys, options);
  if (picked) await project.choose({ rater: picked[0] });
  return picked !== undefined;
}
