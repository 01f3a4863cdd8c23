import type { RunHeader } from "../core/run.js";
import { Catalog, type CatalogChange } from "../workspace/catalog/catalog.js";
import type { CatalogHost } from "../workspace/catalog/catalog-entry.js";
import type { Workspace, WorkspaceOptions } from "../workspace/workspace.js";
import { actionsOn, createEngine } from "./engine.js";

export {
  isBinaryFile,
  isNamedAsPrompt,
  isPlainlyPrompt,
  isPromptFile,
  isTestFile,
  TEST_FILE_ENDINGS,
  TEST_FILE_GLOBS,
  TEST_FILE_PATTERN,
} from "../formats/test-file-names.js";
export { isWithin, pathKey, relativeName } from "../workspace/file-paths.js";
export { SETTINGS } from "../workspace/settings/settings.js";
export { loadRunner } from "./engine.js";

/** The engine of a folder that stays open, with a catalog of its test files and what helps to write them. */
export function createEditorEngine(
  options: () => WorkspaceOptions,
  host: Omit<CatalogHost, "workspace">,
  onChange: (change: CatalogChange) => void,
) {
  const shutdowns = new Map<string, string>();
  const engine = createEngine(() => ({ ...options(), shutdowns }));
  const action = actionsOn(engine.open);
  let listed: Promise<Workspace> | undefined;
  const workspace = () => {
    listed ??= engine.open();
    return listed;
  };
  const catalog = new Catalog({ ...host, workspace }, onChange);
  return {
    ...engine,
    catalog,
    /** As the catalog lists by it: kept until a setting changes. */
    resultsDir: async () => (await workspace()).resultsDir,
    settingsChanged() {
      const before = listed;
      listed = undefined;
      catalog.settingsChanged();
      // Results are slow to read, and only this one setting changes them.
      void before?.then(
        async ({ resultsDir }) => resultsDir !== (await workspace()).resultsDir && catalog.resultsChanged(),
      );
    },
    history: async (suite: RunHeader["suite"]) =>
      (await import("../workspace/history/history.js")).History.open(await engine.open(), suite),
    unfinishedRuns: async () => (await import("../workspace/history/unfinished.js")).unfinishedRuns(engine.open),
    listModels: async () =>
      (await import("../targets/models/list-models.js")).listModels((await engine.open()).environment),
    tryEndpoint: async (address: string, key: string) =>
      (await import("../targets/models/try-endpoint.js")).tryEndpoint(address, key, (await engine.open()).environment),
    reviewReply: action(() => import("../workspace/editing/review-reply.js"), "reviewReply"),
    openDataFile: action(() => import("../workspace/data-files/test-file-draft.js"), "openDataFile"),
  };
}

export type EditorEngine = ReturnType<typeof createEditorEngine>;

/** What the results panel asks of a folder. */
export const loadPanel = () => import("../workspace/panel/answer-page.js");

/** Completion, hints and a template's problems. */
export const loadWritingAids = () => import("../workspace/catalog/writing-aids.js");

export const loadProviders = async () => (await import("../targets/models/providers.js")).PROVIDERS;
