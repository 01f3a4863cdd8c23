import { type ChildProcess, execFile, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { type BrowserContext, chromium, type Page } from "playwright-core";
import which from "which";
import { CODE_SERVER } from "../../scripts/test-tools.js";
import { PROVIDERS } from "../../src/targets/models/providers.js";
import { leanBrowser, leanWorkbench } from "./editor-lean.js";
import { EditorWindow, PATIENCE } from "./editor-window.js";
import { type MockHandler, startMockServer } from "./mock-server.js";
import { PROJECT } from "./paths.js";
import { writeFiles } from "./write-files.js";

const NODE = join(CODE_SERVER.prefix, CODE_SERVER.program);
const ENTRY = join(CODE_SERVER.prefix, "share/code-server/out/node/entry.js");

export const CHROMIUM = which.sync("chromium", { nothrow: true });

/** Use as `describe.skipIf(!HAS_EDITOR)`. */
export const HAS_EDITOR = existsSync(NODE) && CHROMIUM !== null;

/** Real VS Code with the packaged extension in a clean profile. It is heavy: tests use `sharedEditor`. */
export interface Editor {
  /** Opens a folder or a `.code-workspace` file, and closes the window that was open before. */
  open(path: string, options?: OpenOptions): Promise<EditorWindow>;
  /** An empty folder that is removed with the editor. */
  newFolder(name: string): string;
  /** The folder that the extension is installed in. */
  installed: string;
  /** The user settings that it started with. */
  settings: Record<string, unknown>;
  close(): Promise<void>;
}

export interface EditorOptions {
  /** Keep Workspace Trust on, so that folders open restricted. */
  restricted?: boolean;
  /** User settings. */
  settings?: Record<string, unknown>;
  env?: Record<string, string>;
  /** Device pixels per CSS pixel, for sharp pictures, which also get the fonts of editor-fonts.conf. */
  scale?: number;
  /** Spare the processor, as editor-lean.ts does. */
  lean?: boolean;
  /** Answers for the local providers, under `/ollama/v1` and so on, and for the download mirror, under `/mirror`. */
  services?: MockHandler;
}

export interface OpenOptions {
  /** The absolute path of a file to show. */
  file?: string;
  /** The folder of a second extension to load, beside the packaged one. */
  companion?: string;
  /** A module of the companion's to run inside the extension host, as `@vscode/test-electron` would. */
  hostTests?: string;
  /** Leave the other windows open. */
  beside?: boolean;
}

export const VIEWPORT = { width: 1440, height: 900 };
export const NO_SERVICES: MockHandler = ({ path }) =>
  path.endsWith("/v1/models") ? { json: { data: [] } } : { status: 404, json: {} };

export async function startEditor(options: EditorOptions = {}): Promise<Editor> {
  const vsix = join(PROJECT, "evallens.vsix");
  if (!existsSync(vsix)) throw new Error("There is no evallens.vsix. Run `npm run bundle` and `npm run package`.");
  const home = realpathSync(mkdtempSync(join(tmpdir(), "evallens-editor-")));
  const services = await startMockServer(options.services ?? NO_SERVICES);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    XDG_CONFIG_HOME: join(home, "config"),
    EXTENSIONS_GALLERY: "{}",
    ...localProvidersAt(services.origin),
    ...options.env,
  };
  const profile = [ENTRY, "--user-data-dir", join(home, "user"), "--extensions-dir", join(home, "extensions")];
  const settings = { ...QUIET, "evallens.mirror": `${services.origin}/mirror`, ...options.settings };
  writeFiles(home, { "user/User/settings.json": settings });
  await promisify(execFile)(NODE, [...profile, "--install-extension", vsix], { env });

  const flags = ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
  if (!options.restricted) flags.push("--disable-workspace-trust");
  const server = spawn(NODE, [...profile, ...flags], { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
  const remove = () => {
    killGroup(server);
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  };
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"];
  const [port, context] = await Promise.all([
    listeningPort(server),
    // A profile on disk keeps the workbench's compiled code from one window to the next.
    chromium.launchPersistentContext(join(home, "browser"), {
      ...(options.lean ? leanBrowser(args) : { executablePath: CHROMIUM ?? undefined, args }),
      env: options.scale
        ? { ...process.env, FONTCONFIG_FILE: join(PROJECT, "test/support/editor-fonts.conf") }
        : undefined,
      viewport: VIEWPORT,
      deviceScaleFactor: options.scale,
    }),
  ]).finally(() => process.once("exit", remove));
  context.setDefaultTimeout(PATIENCE);
  if (options.lean) await context.addInitScript(leanWorkbench);

  return {
    open: (path, openOptions = {}) => openWindow(context, `localhost:${port}`, path, openOptions),
    newFolder(name) {
      const folder = join(mkdtempSync(join(home, "work-")), name);
      mkdirSync(folder);
      return folder;
    },
    installed: join(home, "extensions", readdirSync(join(home, "extensions")).find(isOurs) ?? ""),
    settings,
    async close() {
      await context.close();
      process.off("exit", remove);
      remove();
      await services.close();
    },
  };
}

const isOurs = (folder: string) => folder.startsWith("evallens.");

/** The model picker asks local servers what they have, and must never find one of this machine's. */
export function localProvidersAt(origin: string): Record<string, string> {
  const local = PROVIDERS.filter((provider) => provider.local);
  return Object.fromEntries(local.map(({ prefix, urlVariables }) => [urlVariables[0], `${origin}/${prefix}/v1`]));
}

const QUIET = {
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  // The theme follows the page's colour scheme, which a test can switch at once.
  "window.autoDetectColorScheme": true,
  "workbench.preferredDarkColorTheme": "Dark Modern",
  "workbench.preferredLightColorTheme": "Light Modern",
  "security.workspace.trust.startupPrompt": "never",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.cursorBlinking": "solid",
  // Journeys use the same paths, and must not get each other's cursor or history.
  "workbench.editor.restoreViewState": false,
  "files.restoreUndoStack": false,
  "workbench.localHistory.enabled": false,
  "files.autoSave": "off",
  "files.hotExit": "off",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "json.schemaDownload.enable": false,
  "extensions.ignoreRecommendations": true,
};

async function openWindow(
  context: BrowserContext,
  host: string,
  path: string,
  { file, companion, hostTests, beside }: OpenOptions,
) {
  const remote = (absolute: string) => `vscode-remote://${host}${absolute}`;
  const payload = [
    ...(file ? [["openFile", remote(file)]] : []),
    ...(companion ? [["extensionDevelopmentPath", remote(companion)]] : []),
    ...(hostTests ? [["extensionTestsPath", remote(hostTests)]] : []),
  ];
  const query = new URLSearchParams({
    [path.endsWith(".code-workspace") ? "workspace" : "folder"]: path,
    payload: JSON.stringify(payload),
  });
  const earlier = beside ? [] : context.pages();
  const page = await context.newPage();
  for (const old of earlier) await new EditorWindow(old).close();
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto(`http://${host}/?${query}`);
  if (!hostTests) await page.locator('.activitybar a[aria-label^="EvalLens"]').waitFor();
  if (path.endsWith(".code-workspace")) await showFolders(page);
  return new EditorWindow(page);
}

/**
 * VS Code for the web starts a workspace from its cached copy, which is empty the first time, and can miss the reading
 * of the real file. That reading fills the cache, so a second load has the folders.
 */
async function showFolders(page: Page): Promise<void> {
  const folder = page.locator(".explorer-folders-view .monaco-list-row").first();
  await folder.or(page.getByText("You have not yet added a folder")).first().waitFor();
  if (await folder.isVisible()) return;
  await page.reload();
  await folder.waitFor();
}

function listeningPort(server: ChildProcess): Promise<number> {
  return new Promise((resolve, reject) => {
    let output = "";
    server.stdout?.on("data", (chunk) => {
      output += chunk;
      const port = /listening on http:\/\/127\.0\.0\.1:(\d+)/.exec(output)?.[1];
      if (port) resolve(Number(port));
    });
    server.on("exit", () => reject(new Error(`code-server ended before it listened:\n${output}`)));
  });
}

/** code-server starts extension hosts and watchers of its own, all in its process group. */
function killGroup({ pid, exitCode }: ChildProcess): void {
  if (pid && exitCode === null) process.kill(-pid, "SIGKILL");
}
