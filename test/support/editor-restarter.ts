// Runs in the extension host, in place of the installed extension's main module. A page load costs several times what
// a journey does, so the journeys share a window, and this gives each a new copy of the packaged code in it.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { compileFunction } from "node:vm";

import vscode = require("vscode");

/** What the tests can ask for, through the socket beside the shared folder. */
export interface Restarter {
  /** Sets user settings, and takes those of EvalLens that are not named back to their defaults. */
  configure(settings: [key: string, value: unknown][]): Promise<void>;
  start(options: { file?: string; env?: Record<string, string> }): Promise<void>;
  /** Ends the extension, and closes all that it or the journey has opened. */
  stop(): Promise<void>;
  /** Empties the folder, the stored keys and the remembered state. */
  forget(): Promise<void>;
}

const { commands, window, workspace, Uri } = vscode;
const FOLDER = process.env.SHARED_FOLDER ?? "";
const packaged = createRequire(__filename);
let context: vscode.ExtensionContext;
let running: Copy | undefined;

export async function activate(given: vscode.ExtensionContext): Promise<void> {
  context = given;
  if (workspace.workspaceFile || workspace.workspaceFolders?.[0]?.uri.fsPath !== FOLDER)
    return packaged("./extension.js").activate(context);
  running = new Copy();
  rmSync(`${FOLDER}.socket`, { force: true });
  createServer(async (request, response) => {
    const [method, argument] = (await json(request)) as [keyof Restarter, never];
    await restarter[method](argument).catch((thrown) => response.write(`${method}: ${thrown?.stack ?? thrown}`));
    response.end();
  }).listen(`${FOLDER}.socket`);
}

export const deactivate = () => (running ? running.end() : packaged("./extension.js").deactivate());

const restarter: Restarter = {
  async configure(settings) {
    const wanted = new Map([...ownSettings().map((key) => [key, null] as const), ...settings]);
    for (const [key, value] of wanted) {
      if (!isDeepStrictEqual(setting(key)?.globalValue ?? null, value))
        await workspace.getConfiguration().update(key, value ?? undefined, true);
    }
  },

  async start({ file, env }) {
    const path = join(FOLDER, ".vscode/settings.json");
    const keys = existsSync(path) ? Object.keys(JSON.parse(readFileSync(path, "utf8"))) : [];
    await until("the folder's settings are read", () => keys.every(isSetInFolder));
    await commands.executeCommand("workbench.files.action.refreshFilesExplorer");
    if (file) await commands.executeCommand("vscode.open", Uri.file(file), { preview: false });
    running = new Copy(env);
  },

  async stop() {
    await running?.end();
    running = undefined;
    for (const document of workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
      await window.showTextDocument(document);
      await commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    }
    for (const command of TIDYING) await commands.executeCommand(command);
  },

  async forget() {
    for (const key of await context.secrets.keys()) await context.secrets.delete(key);
    for (const state of [context.workspaceState, context.globalState])
      for (const key of state.keys()) await state.update(key, undefined);
    // The editor holds on to a document that an extension has opened, unless it deletes the file itself.
    const isHere = ({ uri }: vscode.TextDocument) => uri.scheme === "file" && uri.fsPath.startsWith(FOLDER);
    const edit = new vscode.WorkspaceEdit();
    for (const { uri } of workspace.textDocuments.filter(isHere)) {
      await workspace.fs.writeFile(uri, new Uint8Array());
      edit.deleteFile(uri);
    }
    await workspace.applyEdit(edit);
    for (const key of ownSettings().filter(isSetInFolder)) await workspace.getConfiguration().update(key, undefined);
    for (const name of readdirSync(FOLDER)) rmSync(join(FOLDER, name), { recursive: true, maxRetries: 5 });
    await until("the folder's documents are closed", () => !workspace.textDocuments.some(isHere));
  },
};

const TIDYING = [
  "workbench.action.closeQuickOpen",
  "workbench.action.closeAllGroups",
  "workbench.action.closePanel",
  "workbench.action.clearEditorHistoryWithoutConfirm",
  "testing.clearTestResults",
  "notifications.clearAll",
  "workbench.files.action.focusFilesExplorer",
];

const setting = (key: string) => workspace.getConfiguration().inspect(key);
const isSetInFolder = (key: string) => setting(key)?.workspaceValue !== undefined;
const ownSettings = (): string[] =>
  [context.extension.packageJSON.contributes.configuration].flat().flatMap(({ properties }) => Object.keys(properties));

async function until(what: string, holds: () => boolean): Promise<void> {
  for (const start = Date.now(); !holds(); await sleep(20))
    if (Date.now() - start > 45_000) throw new Error(`Gave up waiting until ${what}.`);
}

/** One activation of the extension, with modules of its own, so that nothing in memory passes to the next. */
class Copy {
  private readonly modules = new Map<string, { exports: object }>();
  private readonly made: vscode.Disposable[] = [];
  private readonly main: typeof import("../../src/extension/activate.js");
  private hasEnded = false;
  private readonly api = Object.create(vscode);

  constructor(private readonly env: Record<string, string> = {}) {
    Object.assign(process.env, env);
    for (const name of ["commands", "languages", "lm", "tests", "window", "workspace"] as const)
      Object.defineProperty(this.api, name, { value: this.untilEnded(vscode[name]) });
    this.main = this.require("./extension.js") as typeof this.main;
    this.main.activate(Object.create(context, { subscriptions: { value: this.made } }));
  }

  async end(): Promise<void> {
    await this.main.deactivate();
    this.hasEnded = true;
    for (const disposable of new Set(this.made)) disposable.dispose();
    for (const name of Object.keys(this.env)) delete process.env[name];
  }

  private readonly require = (id: string): object => {
    if (id === "vscode") return this.api;
    if (!id.startsWith("./extension")) return packaged(id);
    let module = this.modules.get(id);
    if (!module) {
      module = { exports: {} };
      this.modules.set(id, module);
      compiled(id)(module.exports, this.require, module, join(__dirname, id), __dirname);
    }
    return module.exports;
  };

  /** As when its process ends, what a copy has registered goes with it, and its timers no longer reach the editor. */
  private untilEnded(namespace: object): object {
    const get = (_: object, name: string | symbol) => {
      const member = Reflect.get(namespace, name);
      if (typeof member !== "function") return member;
      return (...given: unknown[]) => {
        if (this.hasEnded) return new Promise(() => {});
        const result = member(...given);
        if (typeof result?.dispose === "function") this.made.push(result);
        // The editor fills a new item from the last that had its id, and would keep that one's spoken label for good.
        if (name === "createStatusBarItem") Object.assign(result, BLANK_ITEM).hide();
        return result;
      };
    };
    return new Proxy({}, { get });
  }
}

const BLANK_ITEM = { text: "", tooltip: undefined, command: undefined, accessibilityInformation: undefined };

const sources = new Map<string, ReturnType<typeof compileFunction>>();

function compiled(id: string) {
  const filename = join(__dirname, id);
  const names = ["exports", "require", "module", "__filename", "__dirname"];
  const source = sources.get(id) ?? compileFunction(readFileSync(filename, "utf8"), names, { filename });
  sources.set(id, source);
  return source;
}
