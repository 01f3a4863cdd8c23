import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { liveRunOf } from "../../src/core/run.js";
import type { Route } from "../../src/report/viewer-messages.js";
import { CHROMIUM } from "../support/editor.js";
import { tempFolder, writeFiles } from "../support/temp-folder.js";
import { showPanel } from "../support/viewer-pages.js";
import { failed, makeRun, row, SUPPORT, storeRun } from "../unit/viewer/made-runs.js";
import { fillWorkspace } from "../unit/viewer/made-workspace.js";
import { launchBrowser, PATIENT } from "./viewer-browser.js";

describe.skipIf(!CHROMIUM)("the panel's views", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  async function show(root: string, route: Route, { trusted = true } = {}) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    const errors: string[] = [];
    page.setDefaultTimeout(20_000);
    page.on("pageerror", (error) => errors.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    return { page, ...(await showPanel(page, root, route, { trusted })) };
  }
  const filled = () => {
    const root = tempFolder();
    fillWorkspace(root);
    return root;
  };
  const groups = async (page: Page) =>
    (await page.locator(".group-row").allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
  const tab = (page: Page, name: string) => page.getByRole("tab", { name }).click();

  it("groups failures by cause, and shows a case's transcript, thinking, tool calls and the judge's reasoning", async () => {
    const { page } = await show(filled(), { view: "failures" });
    await expect
      .poll(() => groups(page), PATIENT)
      .toEqual(["Failed: contains 1", "Failed: rubric 1", "Cut off by the token cap 1"]);
    await page.getByText("Late parcel").click();
    await page.getByText("Thinking").click();
    const text = await page.getByRole("region", { name: "Case" }).innerText();
    for (const part of ["look the order up", "find_order", '{"id":1042}', "in transit", "the policy rules out"])
      expect(text).toContain(part);
  });

  it("goes from any bar, point or cell of the leaderboard to the cases behind it", async () => {
    const { page } = await show(filled(), { view: "leaderboard", benchmark: "quiz" });
    await page.locator(".heat-map").waitFor();
    for (const [figure, cases] of [
      [page.getByTitle("Show the cases of medium"), "All 240"],
      [page.getByRole("button", { name: /^small: .*latency/ }), "All 240"],
      [page.getByRole("button", { name: /^tiny, nutrition/ }), "All 60"],
    ] as const) {
      await figure.click();
      await page.getByRole("button", { name: cases }).waitFor();
      await page.getByRole("button", { name: "Leaderboard" }).click();
    }
  });

  it("shows and sorts by cost beside an editor, and names every point of a crowded chart", async () => {
    const root = tempFolder();
    const models = ["openai/gpt-4o-mini", "azure/gpt-4o-mini", "google/gemini-2.0-flash-lite", "openai/gpt-4.1-nano"];
    for (const [at, model] of models.entries()) {
      const spent = { cost_usd: 0.00004 - at * 0.000001, latency_ms: 400 + at };
      storeRun(
        root,
        Array.from({ length: 200 }, (_, n) => (n < 20 + at ? failed(`q${n}`, "", spent) : row(`q${n}`, spent))),
        { model },
      );
    }
    const { page } = await show(root, { view: "leaderboard" });
    await page.setViewportSize({ width: 500, height: 800 });
    await page.getByRole("combobox", { name: "Sort" }).selectOption("cost");
    await expect
      .poll(() => page.locator(".ranking td:visible", { hasText: "$" }).allInnerTexts(), PATIENT)
      .toEqual(["$0.037", "$0.038", "$0.039", "$0.040"]);
    const labels = page.locator(".point-label");
    const names = [...models.slice(0, 2), "gemini-2.0-flash-lite", "gpt-4.1-nano"];
    expect((await labels.allInnerTexts()).sort()).toEqual([...names, ...names].sort());
    const boxes = await labels.evaluateAll((all) => all.map((label) => label.getBoundingClientRect().toJSON()));
    const overlap = (a: DOMRect, b: DOMRect) =>
      a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom - 1 && b.top < a.bottom - 1;
    expect(boxes.filter((a) => boxes.some((b) => overlap(a, b)))).toEqual([]);
  });

  it("stays on a test file's leaderboard when a run begins, and says that it is under way", async () => {
    const root = tempFolder();
    storeRun(root, [row("a")]);
    const { page, post } = await show(root, { view: "leaderboard" });
    await page.locator(".ranking").waitFor();
    const run = liveRunOf(makeRun([], { model: "next", planned: 1 }));
    await post({ type: "navigate", folder: "one", route: { view: "run", runIds: [run.id] }, started: SUPPORT });
    await post({ type: "changed", folder: "one", stored: true, live: [run] });
    await page.getByText("Under way: next.").waitFor();
    expect(await page.locator(".ranking tbody tr").count()).toBe(1);
  });

  it("shows several models side by side", async () => {
    const { page } = await show(filled(), { view: "failures", suite: { kind: "benchmark", name: "quiz" } });
    await page.getByRole("button", { name: "large" }).click();
    await expect.poll(() => page.locator(".case-head > *").allInnerTexts(), PATIENT).toEqual(["Case", "large", "tiny"]);
    await page.getByRole("button", { name: /^Results differ/ }).click();
  });

  it("compares the last two runs, with a word diff of the replies", async () => {
    const { page } = await show(filled(), { view: "compare" });
    await expect
      .poll(() => groups(page), PATIENT)
      .toEqual(["Broken 1", "Fixed 1", "Still failing 2", "Still passing 2"]);
    await page.getByText("Rule: no scorer's mean may drop by more than 0.02,").waitFor();
    await page.getByText("Refund window").click();
    await expect.poll(() => page.locator("del").allTextContents(), PATIENT).toEqual(["within 30 days", "full "]);
    expect(await page.locator("ins").allTextContents()).toEqual(["whenever you like"]);
  });

  it("lists runs under a trend that leaves out the one that was cut short", async () => {
    const { page } = await show(filled(), { view: "reports" });
    await page.getByText("Cut short: 3 of 6").waitFor();
    expect(await page.locator(".point").count()).toBe(3);
    await page.locator(".run .link").last().click();
    await page.getByText("3 cases of 6 were not run").waitFor();
  });

  it("gives a race's verdict, and sets apart the cases that it did not count", async () => {
    const root = tempFolder();
    const race = { verdict: "good is better than poor.", reached: 15 };
    const runIds = Object.entries({ good: row, poor: failed }).map(([model, outcome]) => {
      const rows = Array.from({ length: 19 }, (_, at) => outcome(`q${at}`));
      return storeRun(root, rows, { model, race, scope: { kind: "race" }, planned: 200 }).id;
    });
    const { page } = await show(root, { view: "run", runIds });
    await page.getByText(/good is better than poor. The race ended after 15 of 200 cases. 4 more cases were/).waitFor();
    await page.locator(".group-row", { hasText: "Failed: contains 15" }).click();
    await expect.poll(() => groups(page), PATIENT).toEqual(["Failed: contains 15", "Answered after the verdict 4"]);
  });

  it("records a label with one key, and takes it back with another", async () => {
    const root = filled();
    const { page } = await show(root, { view: "review" });
    await page.getByText("1 of 2", { exact: true }).waitFor();
    await page.keyboard.press("a");
    await page.getByRole("heading", { name: "Greeting" }).waitFor();
    await page.keyboard.press("d");
    await page.getByText("Every verdict has a label").waitFor();
    expect(await page.locator(".card", { hasText: "False passes" }).innerText()).toContain("1 of 1");
    await page.keyboard.press("ArrowLeft");
    await page.getByText("You disagreed").waitFor();
    await page.keyboard.press("u");
    await page.getByText("You disagreed").waitFor({ state: "detached" });
    expect(JSON.parse(readFileSync(join(root, `${SUPPORT.name}.labels.json`), "utf8")).labels).toHaveLength(1);
  });

  it("can be worked from the keyboard, down to the last of many cases", async () => {
    const root = tempFolder();
    storeRun(
      root,
      Array.from({ length: 3000 }, (_, at) => failed(`q${at}`)),
    );
    const { page } = await show(root, { view: "failures" });
    await page.getByRole("grid").focus();
    expect(await page.getByRole("row").count()).toBeLessThan(40);
    await page.keyboard.press("End");
    await page.getByText("Question q2999").waitFor();
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "q2999" }).waitFor();
    await page.keyboard.press("Escape");
    await page.locator(".case-grid:focus").waitFor();
    await page.keyboard.press("/");
    await page.locator("input:focus").waitFor();
    await page.keyboard.type("ANSWER q1234");
    await expect.poll(() => page.locator(".case-title").allInnerTexts(), PATIENT).toEqual(["Question q1234"]);
    await page.getByRole("tab", { name: "Failures" }).press("ArrowRight");
    await page.getByText("There is only one run so far").waitFor();
  });

  it("scrolls to a case that a link names, and is there again after a look at another tab", async () => {
    const root = tempFolder();
    storeRun(
      root,
      Array.from({ length: 3000 }, (_, at) => failed(`q${at}`)),
    );
    const { page } = await show(root, { view: "failures", suite: SUPPORT, caseId: "q2000" });
    const inSight = async () => {
      const box = await page.locator(".case-row[aria-selected=true]", { hasText: "q2000" }).boundingBox();
      return box !== null && box.y > 0 && box.y < 800;
    };
    await expect.poll(inSight, PATIENT).toBe(true);
    await page.mouse.move(200, 400);
    await page.mouse.wheel(0, 300);
    await expect.poll(() => page.locator(".case-title", { hasText: "q2007" }).count(), PATIENT).toBe(1);
    await tab(page, "Reports");
    await tab(page, "Failures");
    await expect.poll(inSight, PATIENT).toBe(true);
  });

  it("leaves no sliver of a row under the toolbar when a narrow list is taken up again", async () => {
    const root = tempFolder();
    storeRun(
      root,
      Array.from({ length: 200 }, (_, at) => failed(`q${at}`)),
    );
    const { page } = await show(root, { view: "failures" });
    await page.setViewportSize({ width: 500, height: 800 });
    await page.locator(".case-row").first().hover();
    await page.mouse.wheel(0, 1500);
    await page.getByText("Question q20", { exact: true }).waitFor();
    await tab(page, "Reports");
    await tab(page, "Failures");
    const gap = () =>
      page.locator(".case-row").evaluateAll((rows) => {
        const edge = document.querySelector(".sticky")?.getBoundingClientRect().bottom ?? 0;
        return Math.min(...rows.map((one) => Math.abs(one.getBoundingClientRect().top - edge)));
      });
    await expect.poll(gap, { timeout: 10_000 }).toBeLessThan(3);
  });

  it("says once that several models were cancelled", async () => {
    const root = tempFolder();
    const stop = { kind: "cancelled", message: "The run was cancelled." } as const;
    const runIds = ["a", "b", "c", "d"].map(
      (model) => storeRun(root, [row("q")], { model, state: "stopped", stop, planned: 200 }).id,
    );
    const { page } = await show(root, { view: "run", runIds });
    await expect
      .poll(() => page.getByRole("note").allInnerTexts(), PATIENT)
      .toEqual(["These runs were cut short: 796 calls of 800 were not run. The run was cancelled."]);
  });

  it("says what to do in an empty folder, on every tab", async () => {
    const { page } = await show(tempFolder(), { view: "failures" });
    for (const name of ["Leaderboard", "Compare", "Reports", "Review", "Failures"]) {
      await tab(page, name);
      await page.getByText("No results yet").waitFor();
    }
  });

  it("names a damaged file, and recovers once it is mended", async () => {
    const root = tempFolder();
    const { id, results } = storeRun(root, [row("a"), failed("b")]);
    const rows = `results/${id}.jsonl`;
    writeFiles(root, { [rows]: `${JSON.stringify(results[0])}\n` });
    const { page } = await show(root, { view: "failures" });
    await page
      .getByRole("alert")
      .filter({ hasText: `${id}.jsonl is damaged` })
      .waitFor();
    writeFiles(root, { [rows]: results.map((one) => `${JSON.stringify(one)}\n`).join("") });
    await page.getByRole("button", { name: "Try Again" }).click();
    await page.getByText("Question b").waitFor();
  });

  it("shows a run's progress, and offers no run in an untrusted workspace", async () => {
    const { page, post } = await show(filled(), { view: "failures", caseId: "late" }, { trusted: false });
    expect(await page.getByRole("button", { name: "Run Again" }).isDisabled()).toBe(true);
    const live = [{ ...liveRunOf(makeRun([])), planned: 40, total: 25, passed: 20, errors: 1 }];
    await post({ type: "changed", folder: "one", stored: false, live });
    await page.getByText("20 of 25 passed, 1 error · 15 to go").waitFor();
  });
});
