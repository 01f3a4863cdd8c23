import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished } from "vitest";
import type { Result } from "../../src/core/result.js";
import { type Editor, type EditorOptions, startEditor } from "./editor.js";
import { SharedWindow } from "./editor-shared.js";
import { type EditorWindow, PATIENCE } from "./editor-window.js";
import { type MockHandler, startMockServer } from "./mock-server.js";
import { resultFiles, rowsIn } from "./stored-results.js";
import { type FolderContent, writeFiles } from "./temp-folder.js";

/**
 * The editor for the enclosing `describe`. A journey's first folder opens in the window that all files share, with the
 * extension started afresh. Any other folder, a workspace or a companion needs a new window, and `restricted` or
 * `scale` a new editor, which each take several times as long.
 */
export function sharedEditor(given?: EditorOptions | (() => EditorOptions)) {
  let options: EditorOptions | undefined;
  let editor: Editor;
  let shared: SharedWindow | undefined;
  let freeFolder: string | undefined;
  let shown: EditorWindow | undefined;
  let own: EditorWindow | undefined;

  beforeAll(async () => {
    options = typeof given === "function" ? given() : given;
    if (!options?.restricted && !options?.scale) shared = await SharedWindow.get();
    editor = shared?.editor ?? (await startEditor({ lean: true, ...options }));
  });
  afterAll(() => (shared ? undefined : editor?.close()));
  beforeEach(async () => {
    await shared?.prepare(options);
    freeFolder = shared?.folder;
  });
  afterEach(async ({ task }) => {
    const [last, extra] = [shown, own];
    freeFolder = shown = own = undefined;
    const hasFailed = task.result?.state === "fail";
    if (hasFailed && last) await keepPicture(last, task.name).catch(() => {});
    await extra?.close();
    await (hasFailed ? shared?.discard() : shared?.clear());
  });

  const folder = (files: FolderContent, name = "shop") => {
    const root = (name === "shop" && freeFolder) || editor.newFolder(name);
    if (root === freeFolder) freeFolder = undefined;
    writeFiles(root, files);
    return root;
  };
  const open = async (path: string, file?: string, companion?: string, hostTests?: string): Promise<EditorWindow> => {
    await own?.close();
    own = undefined;
    if (path === shared?.folder && !companion) shown = await shared.open(file);
    else {
      if (shared && options?.env) throw new Error("`env` reaches only the shared window.");
      if (path === shared?.folder) await shared.discard();
      shown = own = await editor.open(path, { file, companion, hostTests, beside: true });
    }
    return shown;
  };
  return {
    folder,
    open,
    /** Writes the files, and opens their folder with this one showing. A folder of another name gets its own window. */
    async start(files: FolderContent, file?: string, name?: string) {
      const root = folder(files, name);
      return { root, window: await open(root, file && join(root, file)) };
    },
  };
}

async function keepPicture({ page }: EditorWindow, journey: string): Promise<void> {
  const name = `${journey.replace(/\W+/g, "-").slice(0, 40)}-${Date.now()}.png`;
  const path = join(process.env.EVALLENS_SCREENSHOTS ?? tmpdir(), "evallens-failures", name);
  await page.screenshot({ path });
  console.error(`The window as the journey failed: ${path}`);
}

/** A model for one test, and the `.env` that points at it. */
export async function mockModel(handler: MockHandler) {
  const server = await startMockServer(handler);
  onTestFinished(server.close);
  return { ...server, env: `LLM_BASE_URL=${server.url}\nLLM_API_KEY=test-key\nLLM_MODEL=shop-model\n` };
}

/** An endpoint's answer to a request for its models. */
export const listing = (...ids: string[]) => ({ json: { data: ids.map((id) => ({ id })) } });

/** A test file whose cases pass on "yes". */
export const suiteOf = (count: number, settings = {}) => ({
  ...settings,
  test_cases: Array.from({ length: count }, (_, at) => ({
    name: `Case ${at}`,
    prompt: `Say ${at}`,
    criteria: { contains: "yes" },
  })),
});

/** `expect`, tried again until it holds, for as long as a loaded machine may need. */
export const eventually = <Value>(read: () => Value | Promise<Value>) =>
  expect.poll(read, { timeout: PATIENCE, interval: 50 });

export function storedRows(root: string): Result[] {
  return resultFiles(root, "**/*.jsonl").flatMap(rowsIn);
}
