import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished } from "vitest";
import type { Result } from "../../src/core/result.js";
import { type Editor, type EditorOptions, startEditor } from "./editor.js";
import type { EditorWindow } from "./editor-window.js";
import { type MockHandler, startMockServer } from "./mock-server.js";
import { type FolderContent, writeFiles } from "./temp-folder.js";

/** One editor for the enclosing `describe`. Each journey gets a folder and a window of its own in it. */
export function sharedEditor(options?: EditorOptions | (() => EditorOptions)) {
  let editor: Editor;
  beforeAll(async () => {
    editor = await startEditor(typeof options === "function" ? options() : options);
  });
  afterAll(() => editor?.close());

  const folder = (files: FolderContent, name = "shop") => {
    const root = editor.newFolder(name);
    writeFiles(root, files);
    return root;
  };
  const open = async (path: string, file?: string): Promise<EditorWindow> => {
    const window = await editor.open(path, { file });
    onTestFailed(({ task }) => window.screenshots(`failed ${task.name.replace(/\W+/g, " ").slice(0, 40)}`));
    return window;
  };
  return {
    folder,
    open,
    /** Writes the files, and opens their folder with this one showing. */
    async start(files: FolderContent, file?: string) {
      const root = folder(files);
      return { root, window: await open(root, file && join(root, file)) };
    },
  };
}

/** A model for one test, and the `.env` that points at it. */
export async function mockModel(handler: MockHandler) {
  const server = await startMockServer(handler);
  onTestFinished(server.close);
  return { ...server, env: `LLM_BASE_URL=${server.url}\nLLM_API_KEY=test-key\nLLM_MODEL=shop-model\n` };
}

/** `expect`, tried again until it holds, for as long as a loaded machine may need. */
export const eventually = <Value>(read: () => Value | Promise<Value>) =>
  expect.poll(read, { timeout: 45_000, interval: 100 });

export function storedRows(root: string): Result[] {
  const results = join(root, "results");
  const files = existsSync(results) ? readdirSync(results, { recursive: true, encoding: "utf8" }) : [];
  return files
    .filter((file) => file.endsWith(".jsonl"))
    .flatMap((file) => readFileSync(join(results, file), "utf8").split("\n").filter(Boolean))
    .map((line) => JSON.parse(line));
}
