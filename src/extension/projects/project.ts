import { createEditorEngine, type EditorEngine, pathKey, SETTINGS } from "../../engine/editor-engine.js";
import type { Catalog, CatalogChange } from "../../workspace/catalog/catalog.js";
import type { WorkspaceOptions } from "../../workspace/workspace.js";
import { context, log } from "../lifetime.js";
import { editorModels } from "../models/editor-models.js";
import { storedKeys } from "../models/key-prompts.js";
import { FolderWatcher } from "./folder-watcher.js";

import vscode = require("vscode");

/** What the user has picked or agreed to for one folder. It is kept by the editor, where no workspace file can set it. */
export interface Choices {
  models?: string[];
  rater?: string;
  allowedHosts?: string[];
  benchmarkModels?: string[];
}

/** `results` is any write to them, `runs` only news of a run, baseline or label, and `data` a benchmark or template. */
type FolderChange = { project: Project; kind: "settings" | "results" | "runs" | "data" | "choosing" };

export const catalogChanged = new vscode.EventEmitter<CatalogChange & { project: Project }>();
export const folderChanged = new vscode.EventEmitter<FolderChange>();

/** One folder, with its own settings, `.env`, results and test files. */
export class Project {
  readonly root: string;
  readonly engine: EditorEngine;
  readonly catalog: Catalog;
  readonly watcher: FolderWatcher;
  /** The folder of a file that was opened by itself, outside every folder of the workspace. */
  readonly isLoose: boolean;
  /** A picker of models is open. */
  isChoosing = false;

  constructor(readonly folder: vscode.WorkspaceFolder) {
    this.root = folder.uri.fsPath;
    this.isLoose = folder.index < 0;
    const host = {
      root: this.root,
      log: (line: string) => log.info(line),
      pickedModels: () => this.choices.models,
      isUnsaved: (path: string) => unsavedDocument(path) !== undefined,
    };
    const onChange = (change: CatalogChange) => {
      if (change.kind === "read") this.watcher.watchOutside(change.entry);
      catalogChanged.fire({ ...change, project: this });
    };
    this.engine = createEditorEngine(() => this.options(), host, onChange);
    this.catalog = this.engine.catalog;
    this.watcher = new FolderWatcher(this);
  }

  get choices(): Choices {
    return context.workspaceState.get(`choices ${this.folder.uri}`, {});
  }

  async choose(choices: Choices): Promise<void> {
    const saving = context.workspaceState.update(`choices ${this.folder.uri}`, { ...this.choices, ...choices });
    this.settingsChanged();
    await saving;
  }

  /** Remembers what is being picked, and meanwhile has the lenses stand by for it. */
  async chooseBy(picking: Promise<string[] | undefined>, toChoices: (picked: string[]) => Choices) {
    this.isChoosing = true;
    this.changed("choosing");
    try {
      const picked = await picking;
      if (picked) void this.choose(toChoices(picked));
      return picked;
    } finally {
      this.isChoosing = false;
      this.changed("choosing");
    }
  }

  settingsChanged(): void {
    this.engine.settingsChanged();
    void this.watcher.watchResults();
    this.changed("settings");
  }

  changed(kind: FolderChange["kind"]): void {
    folderChanged.fire({ project: this, kind });
  }

  options(): WorkspaceOptions {
    const configuration = vscode.workspace.getConfiguration("evallens", this.folder.uri);
    const explicit = new Map(Object.keys(SETTINGS).map((name) => [name, explicitSetting(configuration, name)]));
    return {
      root: this.root,
      log: (line) => log.info(line),
      flags: { rater: this.choices.rater },
      editorSetting: (name) => explicit.get(name),
      allowedHosts: this.choices.allowedHosts,
      // A saved file is read from disk, so that the editor and the CLI decode it alike.
      openText: (path) => unsavedDocument(path)?.getText(),
      storedKey: storedKeys.get,
      hostTarget: editorModels(),
    };
  }
}

/** A default is not reported, since a rater that the user set outranks a template's and the default does not. */
function explicitSetting(configuration: vscode.WorkspaceConfiguration, name: string) {
  const found = configuration.inspect(name);
  const inWorkspace = found?.workspaceFolderValue ?? found?.workspaceValue;
  if (inWorkspace != null) return { value: inWorkspace, source: "workspace settings" as const };
  return found?.globalValue == null ? undefined : { value: found.globalValue, source: "user settings" as const };
}

function unsavedDocument(path: string): vscode.TextDocument | undefined {
  const key = pathKey(path);
  const isIt = ({ isDirty, uri }: vscode.TextDocument) =>
    isDirty && uri.scheme === "file" && pathKey(uri.fsPath) === key;
  return vscode.workspace.textDocuments.find(isIt);
}
