import type { Method, ToHost, ToPage } from "../../src/report/viewer-messages.js";

declare function acquireVsCodeApi(): {
  postMessage(message: ToHost): void;
  getState(): [string, unknown][] | undefined;
  setState(state: [string, unknown][]): void;
};

export type News = Exclude<ToPage, { type: "answer" }>;

/** The page's line to the extension, and its state, which VS Code keeps across a reload. */
export function linkToEditor() {
  const vscode = acquireVsCodeApi();
  const waiting = new Map<number, (answer: { result?: unknown; error?: string }) => void>();
  const state = new Map(vscode.getState());
  // Answers meant for the page before a reload must not be taken for this one's.
  let nextId = Date.now() * 1000;
  return {
    listen(onNews: (news: News) => void): void {
      window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
        if (data.type !== "answer") return onNews(data);
        waiting.get(data.id)?.(data);
        waiting.delete(data.id);
      });
      vscode.postMessage({ type: "ready" });
    },
    ask(folder: string, method: Method, params: unknown): Promise<unknown> {
      const id = nextId++;
      vscode.postMessage({ type: "request", id, folder, method, params });
      return new Promise((resolve, reject) =>
        waiting.set(id, ({ result, error }) => (error === undefined ? resolve(result) : reject(new Error(error)))),
      );
    },
    get: (key: string) => state.get(key),
    set(key: string, value: unknown): void {
      state.delete(key);
      state.set(key, value);
      vscode.setState([...state].slice(-KEPT_CHOICES));
    },
  };
}

const KEPT_CHOICES = 200;
