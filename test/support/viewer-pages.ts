import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { messageOf } from "../../src/core/errors.js";
import type { FromDataPage } from "../../src/report/data-messages.js";
import type { Route, ToHost, ToPage } from "../../src/report/viewer-messages.js";
import { openDataFile } from "../../src/workspace/data-files/test-file-draft.js";
import { openWorkspace } from "../../src/workspace/workspace.js";
import { openPanel } from "../unit/viewer/open-panel.js";
import { PROJECT } from "./paths.js";

/** The panel's page and its real back end in a plain browser, which is quick enough to try every view and state. */
export async function showPanel(page: Page, root: string, route: Route, { trusted = true } = {}) {
  const panel = openPanel(root, { trusted });
  const post = (message: ToPage) => postTo(page, message);
  panel.actions.onBaseline.mockImplementation(() => post({ type: "changed", folder: "one", stored: true, live: [] }));
  await loadWebview(page, "viewer", async (message: ToHost) => {
    if (message.type === "ready") {
      await post({ type: "navigate", folder: "one", route });
      return post({ type: "context", folders: [{ uri: "one", name: "one" }], trusted });
    }
    const reply = await panel.ask(message.method, message.params as never).then(
      (result) => ({ result }),
      (thrown) => ({ error: messageOf(thrown) }),
    );
    return post({ type: "answer", id: message.id, ...reply });
  });
  return { post, ...panel };
}

/** The page of Use as Test Cases. */
export async function showDataPage(page: Page, root: string, file: string): Promise<void> {
  const data = await openDataFile(openWorkspace({ root, env: {} }), join(root, file), () => true);
  await loadWebview(page, "viewer.data", async (message: FromDataPage) => {
    if (message.type === "turn") data.from = message.from;
    if (message.type === "assign") await data.assign(message.column, message.role);
    await postTo(page, data.preview(data.from));
  });
}

async function loadWebview<Message>(page: Page, name: string, onMessage: (message: Message) => Promise<unknown>) {
  await page.exposeFunction("toHost", onMessage);
  await page.setContent('<!doctype html><html lang="en"><title>EvalLens</title><body><div id="app"></div>');
  await page.evaluate("acquireVsCodeApi = () => ({ postMessage: toHost, getState() {}, setState() {} }); 0");
  await page.addStyleTag({ path: join(DIST_DIR, `${name}.css`) });
  await page.addScriptTag({ path: join(DIST_DIR, `${name}.js`) });
}

/** An answer may come after its page has closed. */
const postTo = (page: Page, message: object) =>
  page.evaluate(`postMessage(${JSON.stringify(message)}, "*")`).catch(() => {});

export const THEMES = ["light", "dark", "high-contrast", "high-contrast-light"] as const;

/** The value that VS Code 1.114 gives a webview's variable in each of its default themes, or null where it gives none. */
export const THEME_VARIABLES: Record<string, (string | null)[]> = JSON.parse(
  readFileSync(join(PROJECT, "test/fixtures/editor-themes.json"), "utf8"),
);

/** Gives the page the variables and classes that the editor would. */
export function applyTheme(page: Page, theme: (typeof THEMES)[number]): Promise<void> {
  const values = Object.entries(THEME_VARIABLES).map(([name, all]) => [name, all[THEMES.indexOf(theme)]]);
  const classes = `vscode-${theme}${theme === "high-contrast-light" ? " vscode-high-contrast" : ""}`;
  return page.evaluate(
    ({ values, classes }) => {
      for (const [name, value] of values) document.documentElement.style.setProperty(name as string, value ?? null);
      document.body.className = classes;
    },
    { values, classes },
  );
}
