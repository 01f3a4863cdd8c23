import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, mockModel, sharedEditor } from "../support/editor-journey.js";
import { runCli } from "../support/run-cli.js";
import { seriousViolations } from "./viewer-browser.js";

const FILING = "Net sales rose in every segment, and operating costs fell.\n".repeat(400);
const RUBRIC = "Gives the figure in the filing";
const STRICT = "Gives the exact figure: no other";

describe.skipIf(!HAS_EDITOR)("Review in VS Code", () => {
  const editor = sharedEditor();

  it("labels by key with a long filing folded, then picks a cheaper rater and a better wording", async () => {
    const yearIn = (text: string) => Number(/FY(\d+)/.exec(text)?.[1]);
    const model = await mockModel(({ body, prompt, text }) => {
      const right = yearIn(prompt) % 3 > 0;
      if (body.model === "shop-model") return `Capital spending was $${right ? "1,577" : "1,373"} million.`;
      const pass = right || (yearIn(prompt) % 2 === 0 && !text.includes(STRICT));
      return JSON.stringify({ reason: pass ? "It gives a figure from the filing." : "The filing says 1,577.", pass });
    });
    const prices = JSON.stringify({ large: { input: 100, output: 400 }, small: { input: 4, output: 16 } });
    const cases = Array.from({ length: 24 }, (_, at) => `  - { id: fy${at}, vars: { year: FY${2000 + at} } }`);
    const root = editor.folder({
      ".env": `${model.env}DEFAULT_RATER_MODEL=large\nEVALLENS_PRICES=${prices}\n`,
      "filing.txt": `${FILING}\nWhat was capital spending in {{year}}?`,
      "filing.eval.yaml": `defaults:\n  prompt: file://filing.txt\n  expected: $1,577 million\n  criteria:\n    rubric: ${RUBRIC}\ntest_cases:\n${cases.join("\n")}\n`,
    });
    await runCli(root, ["run", "filing.eval.yaml"]);
    const window = await editor.open(root, join(root, "filing.eval.yaml"));
    const { panel, page } = window;
    const look = async (name: string) => {
      expect.soft(await seriousViolations(panel.locator("body"))).toEqual([]);
      await window.screenshots(`review-${name}`);
    };
    const at = (place: number) =>
      panel
        .getByRole("status")
        .filter({ hasText: `${place} of 24` })
        .waitFor();
    await window.lens(/Run All/).waitFor();
    await window.command("EvalLens: Review the Judge");
    await at(1);
    await page.keyboard.press("ArrowRight");
    await at(2);
    await panel.getByRole("tab", { name: "Review" }).click();
    await eventually(() => panel.locator(".review:focus").count()).toBe(1);
    await page.keyboard.press("ArrowLeft");
    for (let place = 1; place <= 20; place++) {
      await at(place);
      const shown = await panel.locator(".judged").innerText();
      await page.keyboard.press(shown.includes("1,373") && shown.includes("Passed") ? "d" : "a");
    }
    await at(21);
    await panel.getByText("by 20 labelled replies").waitFor();
    await look("verdict");
    const bottom = (selector: string) =>
      panel.locator(selector).evaluate((one) => one.getBoundingClientRect().bottom / innerHeight);
    for (const part of [".fitted.reply", ".judged .scores"]) expect.soft(await bottom(part)).toBeLessThan(1);
    expect
      .soft(await panel.locator(".judged .boxed").first().innerText())
      .toContain("What was capital spending in FY20");

    await panel.getByRole("button", { name: "Raters" }).click();
    await panel.getByRole("button", { name: "Try Raters…" }).click();
    await page.locator(".quick-input-box input").fill("small");
    await window.pick("small");
    await page.keyboard.press("Enter");
    await panel.getByText(/20 labels cannot tell small from large/).waitFor();
    expect(model.requests.filter(({ body }) => body.model === "small")).toHaveLength(20);
    await runCli(root, ["judge", "filing.eval.yaml", "-r", "small", "--rubric", STRICT]);
    const row = panel.getByRole("row", { name: /exact figure/ });
    await row.waitFor();
    await look("raters");
    await row.getByRole("button", { name: "Use" }).click();
    await window.code(STRICT).waitFor();
    await window.answer("The rater is now small", "Judge the Stored Replies");
    await eventually(() => model.requests.filter(({ body }) => body.model === "small")).toHaveLength(44);
    await panel.getByRole("button", { name: "Verdicts" }).click();
    await panel.getByRole("button", { name: "The Meaning Changed" }).waitFor();
    await look("reworded");
    await panel.getByRole("button", { name: "The Meaning Changed" }).click();
    await panel.getByText("20 labels are set aside").waitFor();
    expect(JSON.parse(readFileSync(join(root, "filing.eval.yaml.labels.json"), "utf8")).labels).toHaveLength(20);
    await panel.getByRole("button", { name: "Count Them Again" }).click();
    await panel.getByText("20 labels, weighted").waitFor();
    await panel.getByRole("tab", { name: "Failures" }).click();
    await panel.getByText(/corrected 66.7%/).waitFor();
    await look("summary");
  });
});
