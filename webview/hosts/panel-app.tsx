import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../src/core/errors.js";
import type { LiveRun } from "../../src/core/run.js";
import type { Method, PanelContext, ToHost, ToPage } from "../../src/report/viewer-messages.js";
import { PanelFrame } from "../panel/panel-frame.js";
import { type Place, placeOf, watching } from "../panel/place.js";
import { Button, Select } from "../parts/controls.js";
import { Empty, Loading, Notice } from "../parts/states.js";
import { type Host, HostContext } from "./host.js";

/** The page in the editor, whose data stays in the extension. */
export function PanelApp() {
  const [link] = useState(linkToEditor);
  const [context, setContext] = useState<PanelContext>();
  const [changes, setChanges] = useState({ rows: 0, runs: 0 });
  const [live, setLive] = useState<Record<string, LiveRun[]>>({});
  const [failure, setFailure] = useState<string>();
  const [, redraw] = useState({});
  const showFolder = (uri: string) => {
    link.set("folder", uri);
    setFailure(undefined);
    redraw({});
  };
  useEffect(() => {
    link.listen((news) => {
      if (news.type === "context") setContext(news);
      if (news.type === "navigate") {
        const key = `${news.folder} place`;
        const place = link.get(key) as Place | undefined;
        link.set(key, (place && news.started && watching(place, news.started)) ?? placeOf(news.route));
        showFolder(news.folder);
      }
      if (news.type === "changed") {
        setLive((all) => ({ ...all, [news.folder]: news.live }));
        setChanges(({ rows, runs }) => ({ rows: rows + 1, runs: runs + Number(news.stored) }));
      }
    });
  }, [link]);
  useEffect(keepFocus, []);

  if (!context) return <Loading />;
  const { folders, trusted } = context;
  const folder = (folders.find(({ uri }) => uri === link.get("folder")) ?? folders[0])?.uri;
  if (!folder) return <Empty icon="beaker" title="Open a folder to see its results" />;
  const ask = ((method, params) => link.ask(folder, method, params)) as Host["ask"];
  const host: Host = {
    ask,
    changes,
    memory: { get: (key) => link.get(`${folder} ${key}`), set: (key, value) => link.set(`${folder} ${key}`, value) },
    editor: {
      trusted,
      async act(method, params) {
        setFailure(undefined);
        try {
          await ask(method, params);
          return true;
        } catch (thrown) {
          setFailure(messageOf(thrown));
          return false;
        }
      },
    },
  };
  const options = folders.map(({ uri, name }) => [uri, name] as const);
  const picker = <Select label="Folder" value={folder} options={options} onChange={showFolder} />;
  return (
    <HostContext.Provider value={host}>
      <PanelFrame key={folder} live={live[folder] ?? []} folderPicker={folders.length > 1 && picker} />
      {failure && (
        <div class="toast">
          <Notice kind="error">{failure}</Notice>
          <Button label="Dismiss" icon="close" look="icon" onClick={() => setFailure(undefined)} />
        </div>
      )}
    </HostContext.Provider>
  );
}

/** After a dialog or a picker, the editor gives the focus back to the page, but not to the control that had it. */
function keepFocus(): void {
  let last: HTMLElement | undefined;
  document.addEventListener("focusin", ({ target }) => {
    last = target as HTMLElement;
  });
  const restore = () => document.activeElement === document.body && last?.focus({ preventScroll: true });
  // A view that wants the focus itself takes it first.
  window.addEventListener("focus", () => setTimeout(restore));
}

declare function acquireVsCodeApi(): {
  postMessage(message: ToHost): void;
  getState(): [string, unknown][] | undefined;
  setState(state: [string, unknown][]): void;
};

type News = Exclude<ToPage, { type: "answer" }>;

/** The page's line to the extension, and its state, which VS Code keeps across a reload. */
function linkToEditor() {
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
