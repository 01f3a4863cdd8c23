import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { CHROMIUM } from "../support/editor.js";
import { HAS_DATA } from "../support/paths.js";
import { runCli } from "../support/run-cli.js";
import { tauBenchFiles } from "../support/tau-bench.js";
import { type FolderContent, tempFolder } from "../support/temp-folder.js";
import { launchBrowser, openFile, violationsInEveryLook } from "./viewer-browser.js";

async function reportOf(files: FolderContent) {
  const root = tempFolder(files);
  await runCli(root, ["score", ...Object.keys(files), "-o", "report.html"]);
  const browser = await launchBrowser();
  const { page, trouble } = await openFile(browser, join(root, "report.html"));
  onTestFinished(async () => {
    await browser.close();
    expect(trouble).toEqual([]);
  });
  await page.locator("main[aria-busy=false]").waitFor();
  return page;
}

describe.skipIf(!CHROMIUM)("a conversation in the HTML report", () => {
  it("is a timeline of plain text, whose long results open from the keyboard unchanged", async () => {
    const markup = "<img src=x onerror=alert(1)>";
    const long = `{"id": 12345678901234567890, "note": "${markup.repeat(9)}"}`;
    const messages = [
      { role: "user", content: markup },
      { role: "assistant", tool_calls: [{ id: "1", name: markup, arguments: { order: 7 } }] },
      { role: "tool", tool_call_id: "1", content: long },
      { role: "assistant", content: "Done" },
    ];
    const page = await reportOf({
      "a.eval.json": { test_cases: [{ id: "a", prompt: "Help", criteria: { contains: "Done" } }] },
      "out.json": [{ id: "a", messages }],
    });
    await page.locator(".case-row").click();
    const result = page.locator(".by-tool .boxed");
    await result.waitFor({ state: "attached" });
    expect(await page.locator(".by-user .boxed, .by-tool code").allTextContents()).toEqual([markup, markup]);
    expect(await result.isVisible()).toBe(false);
    await page.locator(".by-tool summary").press("Enter");
    const laidOut = `{\n  "id": 12345678901234567890,\n  "note": "${markup.repeat(9)}"\n}`;
    expect([await result.isVisible(), await result.textContent()]).toEqual([true, laidOut]);
    expect(await page.locator("img").count()).toBe(0);
  });

  it.skipIf(!HAS_DATA)("shows tau-bench's pass^k and its conversations, in every look", async () => {
    const page = await reportOf(tauBenchFiles());
    expect(await page.locator(".card").nth(1).innerText()).toMatch(
      /^pass\^4\s+20\.0%.*pass\^2 27\.3%, pass\^3 22\.0%$/s,
    );
    expect(await violationsInEveryLook(page, "tau-bench")).toEqual([]);
    await page.locator(".case-row").first().click();
    await page.getByText("Conversation: 16 messages, 8 tool calls").waitFor();
    await page
      .locator(".by-tool")
      .first()
      .evaluate((entry) => entry.scrollIntoView({ block: "center" }));
    expect(await violationsInEveryLook(page, "tau-bench-conversation")).toEqual([]);
  });
});
