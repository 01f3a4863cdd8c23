import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { type Run, type StreamedRun, streamed } from "../../src/core/run.js";
import { writeHtmlReport, writeLeaderboardHtml } from "../../src/report/html-report.js";
import { loadLeaderboard } from "../../src/workspace/results/leaderboard.js";
import { openWorkspace } from "../../src/workspace/workspace.js";
import { CHROMIUM } from "../support/editor.js";
import { HAS_DATA } from "../support/paths.js";
import { tempFolder } from "../support/temp-folder.js";
import { mmluRows, withLongReplies } from "../unit/viewer/large-runs.js";
import { errored, failed, makeRun, row } from "../unit/viewer/made-runs.js";
import { fillWorkspace, QUIZ, supportRows } from "../unit/viewer/made-workspace.js";
import { launchBrowser, openFile, PATIENT } from "./viewer-browser.js";

describe.skipIf(!CHROMIUM)("the HTML report", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  async function open(path: string) {
    const { page, trouble } = await openFile(browser, path);
    onTestFinished(async () => {
      await page.close();
      expect(trouble).toEqual([]);
    });
    return page;
  }
  async function report(...runs: (Run | StreamedRun)[]) {
    const path = join(tempFolder(), "report.html");
    await writeHtmlReport(
      path,
      runs.map((run) => ("results" in run ? streamed(run) : run)),
    );
    const page = await open(path);
    await page.locator("main[aria-busy=false]").waitFor();
    return { page, path };
  }
  const cards = async (page: Page) =>
    (await page.locator(".card").allInnerTexts()).map((text) => text.replace(/\s+/g, " "));

  it("sums a run up, with errors, the judge's cost and what is unknown set apart", async () => {
    const stop = { kind: "budget", message: "The budget of $1 is spent." } as const;
    const { page } = await report(
      makeRun([...supportRows(), errored("down")], { state: "stopped", stop, planned: 10, rater: "judge" }),
    );
    expect(await cards(page)).toEqual([
      "Pass rate 42.9% 7 cases, 95% interval 11.8–79.8%",
      "Total 7 1 reused",
      "Passed 3",
      "Failed 3",
      "Errors 1",
      "Cost ≥ $0.0090 replies ≥ $0.0050, judge $0.0040 unknown for 1 reply reuse saved $0.0010",
      "Tokens ≥ 90 60 in, 30 out unknown for 1 reply 1 reply truncated",
      "Latency 400 ms mean of 6",
    ]);
    await page.getByText("This run was cut short: 3 cases of 10 were not run. The budget of $1 is spent.").waitFor();
    const table = await page.getByRole("grid").innerText();
    for (const part of [
      "How long do I have",
      "within 30 days",
      "Missing “$4.95”",
      "answered 500",
      "Truncated",
      "Reused",
    ]) {
      expect(table).toContain(part);
    }
  });

  it("never shows an unknown cost, token count or latency as zero", async () => {
    const { page } = await report(makeRun([row("a", { tokens: null, cost_usd: null, latency_ms: null })]));
    expect((await cards(page)).slice(-3)).toEqual(["Cost unknown", "Tokens unknown", "Latency unknown"]);
  });

  it("shows markup in any field literally", async () => {
    const markup = 'a<b & </td><i>c <!-- <script> </script><img src=x onerror="document.body.remove()"> $& \u2028 😀';
    const fields = { name: markup, question: markup, model_answer: markup, thinking: markup, tags: [markup] };
    const { page } = await report(
      makeRun([failed("a", markup, fields)], { model: markup, suite: { kind: "file", name: markup } }),
    );
    await page.locator(".case-row").click();
    await page.locator(".scores").waitFor();
    expect(await page.locator(".boxed, .scores .text, h1, h2, h3").allTextContents()).toEqual(Array(7).fill(markup));
    expect(await page.locator("img, td").count()).toBe(0);
  });

  it("puts several runs side by side, and marks a flaky case", async () => {
    const twice = supportRows().flatMap((one) => [
      one,
      one.question_id === "refund" ? { ...supportRows(true)[0], repeat: 1 } : { ...one, repeat: 1 },
    ]);
    const { page } = await report(
      makeRun(twice as Run["results"], { model: "large", repeat: 2 }),
      makeRun(supportRows(true)),
    );
    expect(await page.locator(".case-head > *").allInnerTexts()).toEqual(["Case", "large", "tiny"]);
    await page.getByText("Flaky: 1 of 2 passed").click();
    await page.getByRole("combobox", { name: "Repeat" }).selectOption("0");
    const detail = await page.locator(".detail").innerText();
    expect(detail.match(/How long do I have/g)).toHaveLength(1);
    expect(detail).toMatch(/within 30 days.*whenever you like/s);
  });

  it("draws every case of a small run, so that the browser can find and print it", async () => {
    const { page, path } = await report(makeRun(Array.from({ length: 90 }, (_, at) => row(`q${at}`))));
    await expect.poll(() => page.locator(".case-row:not(.waiting)").count(), PATIENT).toBe(90);
    expect(readFileSync(path, "utf8")).toContain("Answer q89");
  });

  it("opens with 6,000 replies of 100 KB, and says that they are clipped", async () => {
    const run = makeRun(Array.from({ length: 6000 }, (_, at) => (at % 100 === 0 ? failed(`q${at}`) : row(`q${at}`))));
    const { page, path } = await report(withLongReplies(run, 100_000));
    expect(statSync(path).size).toBeLessThan(10_000_000);
    await page.getByText("Long texts are clipped").waitFor();
    await page.getByRole("searchbox").fill("q5999");
    await page.locator(".case-row", { hasText: "q5999" }).click();
    expect(await page.locator(".answer .boxed").innerText()).toMatch(/characters clipped …\].*Answer q5999$/s);
  });

  it.skipIf(!HAS_DATA)("holds all of MMLU, with long replies, in 10 MB", async () => {
    const { page, path } = await report(withLongReplies(makeRun(mmluRows(0.8)), 3000));
    expect(statSync(path).size).toBeLessThan(10_000_000);
    await page.getByRole("button", { name: "All 14,042" }).waitFor();
    await page.getByRole("combobox", { name: "Subject" }).selectOption("virology");
    await page.getByRole("button", { name: "All 166" }).waitFor();
  });

  it("exports a leaderboard", async () => {
    const root = tempFolder();
    fillWorkspace(root);
    const path = join(root, "leaderboard.html");
    await writeLeaderboardHtml(path, await loadLeaderboard(openWorkspace({ root, env: {} }), { suite: QUIZ }));
    const page = await open(path);
    expect((await page.locator(".ranking tbody th").allInnerTexts()).map((text) => text.split("\n")[0])).toEqual([
      "large",
      "medium",
      "small",
      "tiny",
    ]);
  });
});
