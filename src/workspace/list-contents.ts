import { glob } from "tinyglobby";
import { TEST_FILE_GLOBS } from "../formats/test-file-names.js";
import { listBenchmarks } from "./benchmarks/list-benchmarks.js";
import { listTemplates } from "./benchmarks/list-templates.js";
import { relativeName, type Workspace } from "./workspace.js";

/** Everything that can be run here. Test files are paths from the root. */
export async function listContents(workspace: Workspace) {
  const results = `${relativeName(workspace, workspace.resultsDir)}/`;
  const found = await glob(TEST_FILE_GLOBS, { cwd: workspace.root, ignore: ["**/node_modules/**"] });
  return {
    benchmarks: await listBenchmarks(workspace),
    templates: await listTemplates(workspace),
    test_files: found.filter((path) => !path.startsWith(results)).sort(),
  };
}
