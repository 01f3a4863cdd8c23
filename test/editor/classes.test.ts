import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { CHROMIUM, HAS_EDITOR } from "../support/editor.js";
import { eventually, mockModel, sharedEditor } from "../support/editor-journey.js";
import { answeringBot, BANKING, noisyAnswers, noisyInvoices } from "../support/noisy-classifier.js";
import { HAS_DATA } from "../support/paths.js";
import { times } from "../support/random.js";
import { runCli } from "../support/run-cli.js";
import { tempFolder } from "../support/temp-folder.js";
import { launchBrowser, openFile, seriousViolations, violationsInEveryLook } from "./viewer-browser.js";

describe.skipIf(!HAS_EDITOR)("in the panel", () => {
  const editor = sharedEditor();

  test.skipIf(!HAS_DATA)("a table of classes gets a confusion matrix whose cells open their cases", async () => {
    const answers = noisyAnswers().filter((_, at) => at % 8 === 0);
    const replies = new Map(answers.map(({ text, reply }) => [text.trim(), reply]));
    const model = await mockModel(({ prompt }) => replies.get(prompt.trim()) ?? { status: 400, json: {} });
    const [header] = readFileSync(BANKING, "utf8").split(/\r?\n/, 1);
    const rows = answers.map(({ text, expected }) => `"${text.replaceAll('"', '""')}",${expected}`);
    const { window } = await editor.start({ "banking.csv": [header, ...rows].join("\n"), ".env": model.env });
    const { panel } = window;
    await window.command("EvalLens: Use as Test Cases…");
    await window.pick("banking.csv");
    await panel.getByLabel("The answers are classes").click();
    await panel.getByText("classify: true").waitFor({ state: "detached" });
    await panel.getByLabel("The answers are classes").click();
    await panel.getByText("classify: true").waitFor();
    await window.screenshots("classes-data");
    await panel.getByRole("button", { name: "Create" }).click();
    await window.lens("Run All").click();
    await window.answer("Make 385 calls", "Run");
    await window.lens(/of 385 passed/).waitFor();
    // The bar of a run under way has the same words, while the matrix below it still lacks the last replies.
    await panel
      .locator(".summary")
      .getByText(/of 385 passed(?!.*so far)/)
      .first()
      .waitFor();
    await panel.locator(".live").waitFor({ state: "detached" });
    await window.screenshots("classes-confused");

    await panel.getByRole("button", { name: "Confusion matrix" }).click();
    await panel.locator(".matrix tbody th button").first().press("ArrowDown");
    await window.page.keyboard.press("ArrowUp");
    await window.page.keyboard.press("ArrowRight");
    await panel.locator(".matrix td button:focus").waitFor();
    const cell = panel.locator(".matrix td.failed button").first();
    const [, expected, given] = /^(\S+) → (\S+):/.exec((await cell.getAttribute("aria-label")) ?? "") ?? [];
    const count = answers.filter((each) => each.expected === expected && each.meant === given).length;
    await cell.press("Enter");
    await eventually(() => panel.getByText(`but the reply names "${given}"`).count()).toBe(count);
    await eventually(() => cell.textContent()).toBe(String(count));
    await panel.getByRole("button", { name: `All ${count}`, exact: true }).waitFor();
    await window.screenshots("classes-matrix");
  });

  test("a field opens its wrong cases, and a case shows both values", async () => {
    const invoices = noisyInvoices(40);
    const test_cases = invoices.map(({ text, expected }) => ({ prompt: text, expected }));
    const files = { "a.eval.json": { models: "./bot.cjs", test_cases }, ...answeringBot(invoices) };
    const { window } = await editor.start(files, "a.eval.json");
    const { panel } = window;
    await window.lens("Run All").click();
    await window.lens(/of 40 passed/).waitFor();
    await panel.getByRole("button", { name: "address.city" }).click();
    const wrong = invoices.filter(({ right }) => !right["address.city"]);
    await panel.getByRole("button", { name: `All ${wrong.length}`, exact: true }).waitFor();
    await window.screenshots("fields");
    await panel.locator(".case-row", { hasText: "Bergen" }).first().click();
    await panel.getByRole("row", { name: 'address.city "Oslo" "Bergen"' }).waitFor();
    await window.screenshots("fields-diff");
  });
});

describe.skipIf(!CHROMIUM)("in the HTML report, the confusion matrix", () => {
  test.each([2, 1000])("is readable with %i classes, in every look", async (classes) => {
    const nameOf = (at: number) => `<b>kind ${at % classes}`;
    const cases = times(Math.max(30, classes), (at) => ({ id: `${at}`, prompt: "Sort it", expected: nameOf(at) }));
    const root = tempFolder({
      "a.eval.json": { defaults: { criteria: { classify: true } }, test_cases: cases },
      "out.json": cases.map(({ id }, at) => ({ id, output: at === 1 ? "No idea" : nameOf(at + Number(at % 5 === 0)) })),
    });
    await runCli(root, ["score", "a.eval.json", "out.json", "-o", "report.html"]);
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const { page, trouble } = await openFile(browser, join(root, "report.html"));
    await page.locator("main[aria-busy=false]").waitFor();
    if (classes > 2) await page.getByRole("button", { name: "Confusion matrix" }).click();
    expect(await page.locator(".matrix tbody tr").count()).toBe(Math.min(classes, 100));
    await page.locator('.matrix button[aria-label^="<b>kind 0 → <b>kind 1:"]').click();
    await eventually(() => page.locator(".case-row").count()).toBe(classes > 2 ? 1 : 3);
    // Checking ten thousand cells takes a minute, and they are the same cells.
    if (classes > 2) await page.getByRole("button", { name: "By class" }).click();
    expect(await violationsInEveryLook(page, `matrix-${classes}`)).toEqual([]);
    await page.emulateMedia({ forcedColors: "active" });
    expect([...(await seriousViolations(page.locator("body"))), ...trouble]).toEqual([]);
  });
});
