import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { FrameLocator, Locator } from "playwright-core";
import { streamed } from "../../src/core/run.js";
import { writeHtmlReport } from "../../src/report/html-report.js";
import type { Source } from "../../src/report/viewer-messages.js";
import { answer, type PanelActions } from "../../src/workspace/panel/answer-page.js";
import { OpenLists } from "../../src/workspace/panel/open-lists.js";
import { openWorkspace } from "../../src/workspace/workspace.js";
import { launchBrowser, openFile } from "../editor/viewer-browser.js";
import { CHROMIUM, HAS_EDITOR, startEditor } from "../support/editor.js";
import { HAS_DATA, PROJECT } from "../support/paths.js";
import { mmluRows, withLongReplies } from "../unit/viewer/large-runs.js";
import { makeRun, storeRun } from "../unit/viewer/made-runs.js";
import type { Figure } from "./figure.js";

const MMLU = { kind: "benchmark", name: "mmlu" } as const;

/** The report and the panel on the real MMLU questions, with made-up replies. */
export async function measureViewer(): Promise<Figure[]> {
  if (!HAS_DATA || !CHROMIUM) throw new Error("The viewer's benchmark needs the MMLU data and Chromium.");
  Object.assign(globalThis, { DIST_DIR: join(PROJECT, "dist") });
  const root = mkdtempSync(join(tmpdir(), "evallens-bench-"));
  try {
    const reports = await measureReports(root);
    const ids = Array.from(
      { length: 50 },
      (_, at) => storeRun(root, mmluRows(0.4 + at / 100), { suite: MMLU, model: `model-${at}` }).id,
    );
    return [...reports, ...(await measureStalls(root, ids)), ...(HAS_EDITOR ? await measurePanel(root) : [])];
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

async function measureReports(root: string): Promise<Figure[]> {
  const run = makeRun(mmluRows(0.8), { suite: MMLU });
  const browser = await launchBrowser({ stock: true });
  const figures: Figure[] = [];
  try {
    for (const [replies, rows] of [
      ["short", streamed(run)],
      ["3 KB", withLongReplies(run, 3000)],
    ] as const) {
      const name = `Report of 14,042 cases, ${replies} replies`;
      const path = join(root, "report.html");
      const before = process.cpuUsage();
      await writeHtmlReport(path, [rows]);
      const { user, system } = process.cpuUsage(before);
      const times: number[] = [];
      for (let attempt = 0; attempt < 3; attempt++) {
        const { page } = await openFile(browser, path);
        const allListed =
          'document.querySelector(".case-title") && document.querySelector(".toggle").textContent === "All 14,042"';
        times.push(await inPage(page.locator("#app"), whenDrawn(allListed, "performance.now()")));
        await page.close();
      }
      figures.push(
        { name: `${name}: size`, value: statSync(path).size / 1e6, unit: "MB", target: 10 },
        { name: `${name}: CPU time to write`, value: (user + system) / 1000, unit: "ms" },
        {
          name: `${name}: until every case is listed`,
          value: times.sort((a, b) => a - b)[1] as number,
          unit: "ms",
          target: 2000,
        },
      );
    }
  } finally {
    await browser.close();
  }
  return figures;
}

/** The extension's side of the panel, run in this process so that its pauses can be timed. */
async function measureStalls(root: string, [baseline = "", candidate = ""]: string[]): Promise<Figure[]> {
  const lists = new OpenLists(() => openWorkspace({ root, env: {} }));
  const browse = async (source: Source) => {
    await answer(lists, {} as PanelActions, "overview", { source });
    for (const text of ["", "the", "no such words"]) {
      await answer(lists, {} as PanelActions, "page", {
        source,
        filter: { show: "all", grouped: true, text },
        start: 0,
        count: 160,
      });
    }
  };
  const figures: Figure[] = [];
  for (const [name, source] of [
    ["opening and searching a run", { kind: "latest", suite: MMLU }],
    ["comparing two runs", { kind: "compare", suite: MMLU, baseline, candidate }],
  ] as const) {
    let [longest, last] = [0, performance.now()];
    const timer = setInterval(() => {
      longest = Math.max(longest, performance.now() - last);
      last = performance.now();
    }, 1);
    await browse(source);
    await new Promise((resolve) => setTimeout(resolve, 5));
    clearInterval(timer);
    figures.push({
      name: `Longest pause of the panel's host, ${name} of 14,042 cases`,
      value: longest,
      unit: "ms",
      target: 100,
    });
  }
  return figures;
}

async function measurePanel(root: string): Promise<Figure[]> {
  const editor = await startEditor();
  try {
    const window = await editor.open(root);
    const { panel, page } = window;
    await window.showSideBar();
    await window.treeRow(/MMLU/i).waitFor();
    await page.waitForTimeout(3000);
    await page.keyboard.press("F1");
    await window.quickInput.fill(">EvalLens: Show Leaderboard");
    await window.quickPickRow("EvalLens: Show Leaderboard").waitFor();
    const cold = await timeUntil(panel, ".ranking tbody tr:nth-child(50)", () => page.keyboard.press("Enter"));
    const suite = panel.getByRole("combobox", { name: "Suite" });
    const warm = await timeUntil(panel, ".heat-map tbody tr:nth-child(57)", () => suite.selectOption("mmlu"));

    await panel.getByTitle("Show the cases of model-49").click();
    await panel.getByRole("button", { name: "All 14,042" }).waitFor();
    const list = panel.locator(".scroll");
    const scrolling = await longestTask(list, async () => {
      await list.hover();
      for (let turn = 0; turn < 60; turn++) {
        await page.mouse.wheel(0, turn % 10 === 9 ? 150_000 : 400);
        await page.waitForTimeout(50);
      }
    });
    const filtering = await longestTask(list, async () => {
      // Looking an element up by its role is slow, and would be counted against the page.
      const search = panel.locator("input[type=search]");
      await search.pressSequentially("which of the following", { delay: 80 });
      await search.fill("");
      for (const name of [/^Not passed/, /^Passed/, /^All 14,042/])
        await panel.locator(".toggle", { hasText: name }).click();
      await panel.locator("[aria-label=Subject]").selectOption("virology");
      await panel.locator(".toggle", { hasText: "All 166" }).waitFor();
    });
    const comparing = await timeUntil(panel, ".verdict", () => panel.locator("#tab-compare").click());
    return [
      {
        name: "VS Code: leaderboard of 50 full MMLU runs, with the panel closed",
        value: cold,
        unit: "ms",
        target: 1000,
      },
      { name: "VS Code: the same by subject, with the panel open", value: warm, unit: "ms", target: 1000 },
      { name: "VS Code: longest task while scrolling 14,042 cases", value: scrolling, unit: "ms", target: 100 },
      { name: "VS Code: longest task while filtering 14,042 cases", value: filtering, unit: "ms", target: 100 },
      { name: "VS Code: the gate's verdict on two full MMLU runs", value: comparing, unit: "ms" },
    ];
  } finally {
    await editor.close();
  }
}

async function timeUntil(panel: FrameLocator, selector: string, act: () => Promise<unknown>): Promise<number> {
  const start = Date.now();
  await act();
  const there = `document.querySelector(${JSON.stringify(selector)})`;
  return (await inPage<number>(panel.locator("#app"), whenDrawn(there, "Date.now()"))) - start;
}

/** The page notes the time itself, so the figure does not depend on how often the driver looks. */
function whenDrawn(condition: string, clock: string): string {
  const look = `() => (${condition}) ? requestAnimationFrame(() => done(${clock})) : setTimeout(look, 5)`;
  return `return new Promise((done) => { const look = ${look}; look(); })`;
}

/** The longest gap between the ticks of a timer, which no task on the page's thread can exceed. */
async function longestTask(element: Locator, act: () => Promise<void>): Promise<number> {
  const tick = "const now = performance.now(); self.longest = Math.max(self.longest, now - last); last = now;";
  await inPage(
    element,
    `let last = performance.now(); self.longest = 0; self.ticker = setInterval(() => { ${tick} }, 4);`,
  );
  await act();
  return inPage(element, "clearInterval(self.ticker); return self.longest;");
}

function inPage<Value>(element: Locator, code: string): Promise<Value> {
  return element.evaluate(new Function("_", code) as () => Value);
}
