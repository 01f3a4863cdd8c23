import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, mockModel, sharedEditor, storedRows } from "../support/editor-journey.js";
import type { EditorWindow } from "../support/editor-window.js";
import { PROJECT } from "../support/paths.js";
import { writeFiles } from "../support/temp-folder.js";

const TICKETS = `ref,first line,desk,owner
7,My card has still not come <img src=x> $(zap),cards,Mia
8,I was billed twice for one order,billing,Al
9,How do I freeze my card?,cards,Mia
`;

const fixture = (name: string) => readFileSync(join(PROJECT, "test/fixtures/data-files", name));
const caseAt = ({ panel }: EditorWindow, place: string) => panel.getByRole("article", { name: place, exact: true });
const press = ({ panel }: EditorWindow, name: string) => panel.getByRole("button", { name }).click();

describe.skipIf(!HAS_EDITOR)("with a file of data", () => {
  const editor = sharedEditor();

  test("a role is corrected in the preview, and the test file that links to the data runs", async () => {
    const model = await mockModel(() => "That is for the cards desk.");
    const ours = { "a.eval.yaml.baseline.json": "{}", "a.eval.yaml.labels.json": "{}" };
    const { root, window } = await editor.start({ "tickets.csv": TICKETS, ".env": model.env, ...ours });
    await window.command("EvalLens: Use as Test Cases…");
    await window.quickPickRow("tickets.csv").waitFor();
    expect(await window.quickPickRow(/\.json$/).count()).toBe(0);
    await window.page.keyboard.press("Escape");
    await window.treeMenu("tickets.csv", "Use as Test Cases…");
    await caseAt(window, "Line 2").getByText("not come <img src=x> $(zap)").waitFor();
    await caseAt(window, "Line 3").getByText("Al", { exact: true }).waitFor();
    await window.screenshots("data-guessed");

    await window.panel.getByLabel("Role of desk").selectOption("expected");
    await caseAt(window, "Line 3").getByText("billing", { exact: true }).waitFor();
    await window.screenshots("data-corrected");
    await press(window, "Create tickets.eval.yaml");
    await window.lens("first line → desk").waitFor();
    expect([readFileSync(join(root, "tickets.csv"), "utf8"), model.requests]).toEqual([TICKETS, []]);
    await window.screenshots("data-test-file");

    await window.lens("Run All").click();
    await window.lens("2 of 3 passed").waitFor();
    await window.screenshots("data-run");
    const reason = storedRows(root).find(({ status }) => status === "passed")?.scores.expected?.reason ?? "none";
    await window.panel.getByRole("button", { name: /^All/ }).click();
    await window.panel.getByText("How do I freeze my card?").first().click();
    await window.panel.getByRole("region", { name: "Case", exact: true }).getByText(reason).waitFor();
    await press(window, "Go to Case");
    await window.lens("Run 3 cases with tickets.eval.yaml").waitFor();
    for (const key of ["End", ...Array(6).fill("ArrowLeft"), "Control+k", "Control+i"])
      await window.page.keyboard.press(key);
    await window.page.locator(".monaco-hover:visible", { hasText: `expected passed: ${reason}` }).waitFor();
    await window.screenshots("data-passed");

    await window.command("View: Close Editors in Other Groups");
    await window.lens("first line → desk").click();
    await window.panel.getByLabel("Role of ref").selectOption("id");
    await window.panel.getByText("id: ref").waitFor();
    await press(window, "Update tickets.eval.yaml");
    await eventually(() => readFileSync(join(root, "tickets.eval.yaml"), "utf8")).toContain("  id: ref\n");
  });

  test("a workbook and a Parquet file are found and run, and their cases and warnings can be seen", async () => {
    const model = await mockModel(({ prompt }) => (prompt.includes("Peru") ? "Lima" : "It is 5."));
    const { window } = await editor.start({
      "quiz.eval.xlsx": fixture("sheets.xlsx"),
      "sums.eval.PARQUET": fixture("pandas.parquet"),
      ".env": model.env,
    });
    await window.showSideBar();
    await window.treeAction("sums.eval.PARQUET", "Run Test File");
    await eventually(() => window.treeText()).toContain("sums.eval.PARQUET: 1 of 2 passed");
    await window.treeAction("quiz.eval.xlsx", "Run Test File");
    await eventually(() => window.treeText()).toContain("quiz.eval.xlsx: 2 of 3 passed · 1 warning");
    await eventually(() => window.problems()).toEqual([expect.stringContaining('Passed over: the sheets "Read me"')]);
    await window.screenshots("data-workbook-run");
    await window.command("View: Close All Editors");
    await window.treeRow("Capital of Peru?").click();
    await caseAt(window, 'Sheet "Capitals", row 2').getByText("Lima").waitFor();
    await window.screenshots("data-workbook-case");
  });

  test("a mistake in a linked workbook shows in the test file, with its sheet and row", async () => {
    const files = { "a.eval.yaml": "test_cases: file://limits.xlsx\n", "limits.xlsx": fixture("mistake.xlsx") };
    const { root, window } = await editor.start(files, "a.eval.yaml");
    await eventually(() => window.problems()).toEqual([expect.stringContaining('limits.xlsx: Sheet "Limits", row 3:')]);
    await window.lens("Run All").click();
    await window.answer("limits.xlsx", "Go to Problem");
    await caseAt(window, 'Sheet "Limits", row 3').waitFor();
    await window.screenshots("data-workbook-mistake");
    writeFiles(root, { "limits.xlsx": fixture("sheets.xlsx") });
    await caseAt(window, 'Sheet "Capitals", row 2').waitFor();
  });
});
