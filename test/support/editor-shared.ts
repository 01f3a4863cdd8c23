import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { type Editor, type EditorOptions, NO_SERVICES, startEditor, VIEWPORT } from "./editor.js";
import { bundleForHost } from "./editor-companion.js";
import type { Restarter } from "./editor-restarter.js";
import type { EditorWindow } from "./editor-window.js";
import { writeFiles } from "./write-files.js";

/** The editor that all test files use, and the window on one folder that their journeys take turns in. */
export class SharedWindow {
  private static started?: Promise<SharedWindow>;
  private window?: EditorWindow;
  private options: EditorOptions = {};
  /** Every setting that a journey has asked for, which the next must not inherit. */
  private readonly changed = new Set<string>();

  private constructor(
    readonly editor: Editor,
    readonly folder: string,
  ) {}

  static get(): Promise<SharedWindow> {
    SharedWindow.started ??= SharedWindow.start();
    return SharedWindow.started;
  }

  private static async start(): Promise<SharedWindow> {
    const parent = realpathSync(mkdtempSync(join(tmpdir(), "evallens-shared-")));
    process.once("exit", () => rmSync(parent, { recursive: true, force: true }));
    // Vitest ends its worker with this signal, which would skip the listeners to "exit".
    process.once("SIGTERM", () => process.exit());
    const folder = join(parent, "shop");
    const editor = await startEditor({
      lean: true,
      env: { SHARED_FOLDER: folder },
      services: (...call) => (shared.options.services ?? NO_SERVICES)(...call),
    });
    const shared: SharedWindow = new SharedWindow(editor, folder);
    const manifest = JSON.parse(readFileSync(join(editor.installed, "package.json"), "utf8"));
    writeFiles(editor.installed, { "package.json": { ...manifest, main: "./dist/restarter.js" } });
    await bundleForHost("test/support/editor-restarter.ts", join(editor.installed, "dist/restarter.js"));
    return shared;
  }

  /** Leaves the folder empty and the extension stopped, with these settings and services. */
  async prepare(options: EditorOptions = {}): Promise<void> {
    this.options = options;
    if (!this.window) {
      rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
      mkdirSync(this.folder);
      writeFiles(this.folder, { "test_cases.json": { test_cases: [{ prompt: "Hi", expected: "Hello" }] } });
      const window = await this.editor.open(this.folder);
      // A window that is opened on a file would not bring its editors back after a reload.
      await window.openFile("test_cases.json");
      await window.lens("Run All").waitFor();
      this.window = window;
      await this.clear();
    }
    const settings = { ...this.editor.settings, ...options.settings };
    for (const key of Object.keys(options.settings ?? {})) this.changed.add(key);
    const keys = Object.keys(settings).filter((key) => key.startsWith("evallens."));
    await this.ask(
      "configure",
      [...keys, ...this.changed].map((key) => [key, settings[key]]),
    );
  }

  /** As if the folder had just been opened. */
  async open(file?: string): Promise<EditorWindow> {
    if (!this.window) throw new Error("The shared window is open only during a test.");
    if (this.isRunning) await this.ask("stop");
    this.isRunning = true;
    await this.ask("start", { file, env: this.options.env });
    return this.window;
  }
  private isRunning = false;

  /** Takes back what a journey has done. */
  async clear(): Promise<void> {
    if (!this.window) return;
    const { page } = this.window;
    try {
      await this.window.dismiss();
      await this.ask("stop");
      // A run that was under way may have ended with a question.
      await this.window.dismiss();
      await this.ask("forget");
      await page.emulateMedia({ colorScheme: "dark", forcedColors: null, contrast: null });
      await page.setViewportSize(VIEWPORT);
      await page.mouse.move(0, 0);
      this.isRunning = false;
    } catch (thrown) {
      await this.discard();
      throw thrown;
    }
  }

  /** For a window in an unknown state: the next journey gets a new one. */
  async discard(): Promise<void> {
    const { window } = this;
    this.window = undefined;
    this.isRunning = false;
    await window?.close();
  }

  private async ask<Method extends keyof Restarter>(method: Method, ...given: Parameters<Restarter[Method]>) {
    const options = { socketPath: `${this.folder}.socket`, method: "POST", agent: false };
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request({ ...options, signal: AbortSignal.timeout(60_000) }, resolve)
        .on("error", (cause) => reject(new Error(`The extension host did not answer "${method}".`, { cause })))
        .end(JSON.stringify([method, ...given])),
    );
    const failure = await text(response);
    if (failure) throw new Error(failure);
  }
}
