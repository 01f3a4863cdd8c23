import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, mockModel, sharedEditor, storedRows } from "../support/editor-journey.js";
import { runCli } from "../support/run-cli.js";
import { writeFiles } from "../support/temp-folder.js";

const SUITE = `{
  "test_cases": [
    {
      "name": "Refund",
      "system_prompt": "file://support.md",
      "prompt": "How long can I return shoes?",
      "criteria": { "contains": "30 days" }
    },
    {
      "name": "Shipping",
      "prompt": "What does delivery cost?",
      "tags": ["money"],
      "criteria": { "max_length": 200, "contains": "free" }
    }
  ]
}
`;
const FILES = { "test_cases.json": SUITE, "support.md": "Be brief.\n" };
const shop = () => mockModel(({ prompt }) => (prompt.includes("return") ? "Within 30 days." : "It is $4.95."));

describe.skipIf(!HAS_EDITOR)("in a test file", () => {
  const editor = sharedEditor();

  test("with only a .env, a case's Run lens puts its outcome in the editor, tree, panel and results", async () => {
    const model = await shop();
    const { root, window } = await editor.start({ ...FILES, ".env": model.env }, "test_cases.json");
    await window.lens("shop-model · free").waitFor();
    expect(model.requests).toEqual([]);

    await window.lens("Run").first().click();
    await window.lens(/Passed · \d+ ms/).waitFor();
    expect(
      await window.page.locator(".notification-toast, .monaco-dialog-box, .quick-input-widget:visible").count(),
    ).toBe(0);
    expect(model.requests.map(({ prompt, headers }) => [prompt, headers.authorization])).toEqual([
      ["How long can I return shoes?", "Bearer test-key"],
    ]);

    await window.showSideBar();
    await eventually(() => window.treeText()).toMatch(
      /test_cases.json: 1 passed, 1 not run\n {2}\[pass\] Refund: \d+ ms\n {2}\[circle-large-outline\] Shipping\n/,
    );
    expect(storedRows(root)).toMatchObject([
      { question_id: "Refund", status: "passed", model_answer: "Within 30 days." },
    ]);
    await window.lens(/Passed · /).click();
    await window.panel.getByText("Within 30 days.").first().waitFor();
  });

  test("a failure is underlined with its reason and reply, and an unsaved fix is what runs next", async () => {
    const reply = "It is $4.95. [Click](command:workbench.action.quit) ``` $(bug) <b>now</b>";
    const model = await mockModel(({ prompt }) => (prompt.includes("return") ? "Within 30 days." : reply));
    const { window } = await editor.start({ ...FILES, ".env": model.env }, "test_cases.json");
    await window.lens("Run").nth(1).click();
    await window.lens(/Failed · /).waitFor();
    const hover = await window.hoverOn('"free"', 'Missing "free"');
    expect((await hover.innerText()).replace(/\s/g, " ")).toContain(reply);
    expect(await hover.locator("a[data-href], b").count()).toBe(0);
    await window.screenshots("failure");

    await window.lens("Run Failed (1)").click();
    await eventually(() => model.requests.length).toBe(2);
    await window.replace("free", "4.95");
    await window.lens("Stale: failed before the edit").waitFor();
    await window.lens("Run Changed (2)").click();
    await window.lens("2 of 2 passed").waitFor();
  });

  test("editing a prompt file makes only its cases stale, and its lens runs just those", async () => {
    const model = await shop();
    const { root, window } = await editor.start({ ...FILES, ".env": model.env }, "support.md");
    await window.showSideBar();
    await window.lens("Run 1 case in test_cases.json").waitFor();
    expect((await runCli(root, ["run", "test_cases.json"])).code).toBe(1);
    await eventually(() => window.treeText()).toContain('[error] Shipping: Missing "free"');

    await window.replace("brief", "kind");
    await eventually(() => window.treeText()).toMatch(/\[history\] Refund: stale\n {2}\[error\] Shipping/);
    await window.lens(/stale/).waitFor();
    await window.screenshots("prompt-file");
    await window.lens("Run 1 case in test_cases.json").click();
    await window.lens("1 of 1 passed").waitFor();
    expect(model.requests.slice(2).map(({ body }) => body.messages?.[0]?.content.trim())).toEqual(["Be kind."]);

    rmSync(join(root, "results"), { recursive: true });
    writeFiles(root, { "more/new.eval.csv": "prompt,expected\nHi,Hello\n", "node_modules/x/test_cases.json": SUITE });
    await eventually(() => window.treeText()).toMatch(
      /^\S+ new.eval.csv: 1 case · more\n.*Hi\n\S+ test_cases.json: 2 cases\n/,
    );
  });

  test("Preview Request shows the body that is then sent, and no key", async () => {
    const model = await shop();
    const { window } = await editor.start({ ...FILES, ".env": model.env }, "test_cases.json");
    await window.lens("Preview Request").first().click();
    await window.code("POST").waitFor();
    await window.screenshots("preview");
    const lines = await window.page.locator('.monaco-editor[data-uri^="evallens-preview"] .view-line').allInnerTexts();
    const shown = lines.join("\n").replaceAll("\u00a0", " ");
    expect(shown).toContain(`POST ${model.url}/chat/completions`);
    expect(shown).not.toContain("test-key");
    expect(model.requests).toEqual([]);
    await window.lens("Run").first().click();
    await eventually(() => model.requests[0]?.body).toEqual(JSON.parse(shown.replace(/^\/\/.*$/gm, "")));
  });

  test("each problem is reported once, and weak criteria get a hint that is not among them", async () => {
    const weak = SUITE.replace('"contains": "30 days"', '"max_length": 500').replace(
      '"contains": "free"',
      '"containz": "free"',
    );
    const template = { prompt_template: "No question here", evaluation_criteria: ["Accuracy"] };
    const { window } = await editor.start(
      { ...FILES, "test_cases.json": weak, "templates/mine.json": template },
      "test_cases.json",
    );
    await eventually(() => window.problems()).toEqual([expect.stringContaining('Did you mean "contains"?')]);
    await window.hoverOn("500", "would pass an empty reply, an echo of the prompt or a refusal");
    await window.lens("Run").first().waitFor();
    await window.screenshots("problems");

    await window.replace("200,", "200");
    await eventually(() => window.problems()).toEqual([expect.stringContaining("Expected comma")]);
    await eventually(() => window.lens("Run").count()).toBe(2);
    await window.openFile("templates/mine.json");
    await eventually(() => window.problems()).toContainEqual(expect.stringContaining("has no {question}"));
  });

  test("JSON and YAML both complete criteria, explain them, and have snippets", async () => {
    const yaml = "test_cases:\n  - prompt: Hi\n    criteria:\n      contains: Hello\n      HERE\n  - THERE\n";
    const { window } = await editor.start({ ...FILES, "a.eval.yaml": yaml }, "test_cases.json");
    const complete = async (typed: string, over: string, label: string) => {
      await window.replace(over, typed);
      const row = window.page.locator(".suggest-widget .monaco-list-row", { hasText: label });
      await eventually(async () => {
        if ((await row.count()) === 0) await window.page.keyboard.press("Control+Space");
        return row.count();
      }).toBe(1);
      await window.screenshots("completion");
      await row.click();
    };
    await window.hoverOn('"contains"', "must contain every one of these");
    await complete("not_con", '"max_length": 200', "not_contains");
    await window.code('"not_contains"').waitFor();

    await window.openFile("a.eval.yaml");
    await window.hoverOn("contains", "must contain every one of these");
    await complete("max_len", "HERE", "max_length");
    await window.page.keyboard.insertText("80");
    await complete("case", "THERE", "case: rubric");
    await eventually(() => window.lens("Run").count()).toBe(2);
    await window.code("What a good reply does").waitFor();
    await eventually(() => window.problems()).toEqual([]);
  });

  test("Test Explorer runs from the gutter, filters by tag and shows expected beside actual", async () => {
    const model = await shop();
    const { window } = await editor.start(
      {
        ...FILES,
        "test_cases.json": SUITE.replace('"contains": "free"', '"equals": "It is free."'),
        ".env": model.env,
      },
      "test_cases.json",
      "filtered",
    );
    const gutter = window.page.locator(".glyph-margin-widgets .testing-run-glyph");
    await eventually(() => gutter.count()).toBe(2);
    await gutter.last().click();
    await window.lens(/Failed · /).waitFor();
    expect(model.requests).toHaveLength(1);

    await window.filterTests("@evallens:money");
    const rows = window.page.locator(".test-explorer .monaco-list-row");
    await eventually(async () => (await rows.allInnerTexts()).join()).toMatch(/^(?!.*Refund).*Shipping/s);
    await window.page.locator(".test-error-content-widget", { hasText: "It is free." }).click();
    await window.page
      .locator(".monaco-diff-editor .view-line", { hasText: /It\sis\s\$4.95/ })
      .first()
      .waitFor();
    await window.screenshots("test-explorer");
  });

  test("the gutter drops a stale result's tick or cross, and has it again when the edit is undone", async () => {
    const { window } = await editor.start({ ...FILES, ".env": (await shop()).env }, "test_cases.json");
    await window.lens("Run All").click();
    await eventually(() => window.gutter()).toEqual(["passed", "failed"]);
    await window.replace("return shoes", "return boots");
    await eventually(() => window.gutter()).toEqual(["skipped", "failed"]);
    await window.replace("delivery", "postage");
    await eventually(() => window.gutter()).toEqual(["skipped", "skipped"]);
    await window.page.locator(".test-error-content-widget").waitFor({ state: "hidden" });
    await window.replace("postage", "delivery");
    await eventually(() => window.gutter()).toEqual(["skipped", "failed"]);
    await window.screenshots("stale-gutter");
    await window.replace("return boots", "return shoes");
    await eventually(() => window.gutter()).toEqual(["passed", "failed"]);
  });

  test("a lens is brought up to date though the text loses the focus just after an edit", async () => {
    const { root, window } = await editor.start({ ...FILES, ".env": (await shop()).env }, "test_cases.json");
    await runCli(root, ["run", "test_cases.json"]);
    await window.lens("1 of 2 passed").waitFor();
    await window.page.waitForTimeout(2000);
    await window.replace("return shoes", "return boots");
    // Each blur cancels the request for lenses that the editor is about to make.
    await window.page.evaluate(async () => {
      const text = document.activeElement as HTMLElement;
      for (let turn = 0; turn < 20; turn++) {
        await new Promise((resolve) => setTimeout(resolve, 50));
        text[turn % 2 ? "blur" : "focus"]();
      }
    });
    await window.lens("Stale: passed before the edit").waitFor({ timeout: 20_000 });
  });

  test("a CSV row runs from its lens, once it is settled which column is the prompt", async () => {
    const model = await shop();
    const table = "input;question;contains\nrefund;Can I return these?;30 days\npost;What is postage?;free\n";
    const { window } = await editor.start({ "sheet.eval.csv": table, ".env": model.env }, "sheet.eval.csv");
    await window.lens("Choose the Columns…").click();
    await window.panel.getByLabel("Role of question").selectOption("prompt");
    await window.panel.getByText("notes: input").waitFor();
    await window.panel.getByRole("button", { name: "Create sheet.eval.yaml" }).click();
    await window.lens("Run All").waitFor();
    await window.openFile("sheet.eval.csv");
    await window.code("return").click();
    await window.lens("Run").click();
    await window.lens(/Passed · /).waitFor();
    await window.screenshots("csv");
    expect(model.requests.map(({ prompt }) => prompt)).toEqual(["Can I return these?"]);
  });

  test("a promptfoo test runs from its lens, and its script does not run before that", async () => {
    const model = await shop();
    const config = `prompts: [file://prompt.js]
providers:
  - id: openai:chat:shop-model
    config: { apiBaseUrl: "${model.url}" }
tests:
  - vars: { item: shoes }
    assert: [{ type: icontains, value: 30 DAYS }]
  - vars: { item: socks }
    assert: [{ type: contains, value: never }]
`;
    const script = `module.exports = ({ vars }) => {
      require("fs").appendFileSync(__dirname + "/calls.txt", vars.item);
      return "Can I return " + vars.item + "?";
    };`;
    const { root, window } = await editor.start(
      { "promptfooconfig.yaml": config, "prompt.js": script },
      "promptfooconfig.yaml",
    );
    await window.lens(/shop-model · /).waitFor();
    expect(existsSync(join(root, "calls.txt"))).toBe(false);
    await window.lens("Run").first().click();
    await window.lens(/Passed · /).waitFor();
    expect(model.requests.map(({ prompt }) => prompt)).toEqual(["Can I return shoes?"]);
    expect(readFileSync(join(root, "calls.txt"), "utf8")).toBe("shoes");
  });
});
