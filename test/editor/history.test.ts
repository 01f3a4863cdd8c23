import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, mockModel, sharedEditor, suiteOf } from "../support/editor-journey.js";
import type { EditorWindow } from "../support/editor-window.js";
import { runCli } from "../support/run-cli.js";
import { resultFiles } from "../support/stored-results.js";
import { writeFiles } from "../support/temp-folder.js";

const FILE = "a.eval.json";

/** The state of the file's own row in Test Explorer: "passed", "unset" and so on. */
async function explorerState({ page }: EditorWindow): Promise<string | undefined> {
  const icon = page.locator(".test-explorer .monaco-list-row", { hasText: FILE }).locator(".computed-state");
  return /codicon-testing-(\w+)/.exec((await icon.getAttribute("class")) ?? "")?.[1];
}

describe.skipIf(!HAS_EDITOR)("the editor's views of stored results", () => {
  const editor = sharedEditor();

  test("forget a deleted run, in a folder that began with no results", async () => {
    const model = await mockModel(() => "yes");
    const { root, window } = await editor.start({ [FILE]: suiteOf(2), ".env": model.env }, FILE);
    await window.showSideBar();
    await window.lens("Run").first().click();
    await eventually(() => window.treeText()).toContain("1 passed, 1 not run");
    await eventually(() => resultFiles(root, "**/*.html")).toHaveLength(1);
    // A lens and a gutter mark that follow an edit show that the run's own file events have been handled.
    writeFiles(root, { [FILE]: suiteOf(3) });
    await window.lens("1 passed, 2 not run").waitFor();
    await eventually(() => window.gutter()).toContain("passed");

    for (const path of resultFiles(root)) rmSync(path);
    await eventually(() => window.treeText()).toContain("3 cases");
    await eventually(() => window.gutter()).not.toContain("passed");
    await eventually(async () => (await window.lensLines()).join()).not.toMatch(/passed/i);
  });

  test("show an unopened file's results in Test Explorer, and no green tick while some are stale", async () => {
    const model = await mockModel(() => "yes");
    const root = editor.folder({ [FILE]: suiteOf(3), ".env": model.env });
    await runCli(root, ["run", FILE]);
    const window = await editor.open(root);
    await window.showSideBar();
    await window.command("Testing: Focus on Test Explorer View");
    await eventually(() => explorerState(window)).toBe("passed");

    const [same, ...others] = suiteOf(3).test_cases;
    writeFiles(root, {
      [FILE]: { test_cases: [same, ...others.map((one) => ({ ...one, criteria: { contains: "y" } }))] },
    });
    await eventually(() => explorerState(window)).toBe("error");
    await window.openFile(FILE);
    await window.lens("Run Changed (2) · free").waitFor();
    await window.screenshots("partly-stale");
    await window.lens("Run Changed (2) · free").click();
    await eventually(() => explorerState(window)).toBe("passed");
    expect(model.requests).toHaveLength(3);
  });

  test("offer a race the replies of a full run", async () => {
    const model = await mockModel(() => "yes");
    const prompts = [
      { label: "plain", prompt: "{{prompt}}" },
      { label: "polite", prompt: "Please: {{prompt}}" },
    ];
    const root = editor.folder({ [FILE]: suiteOf(2, { prompts }), ".env": model.env });
    await runCli(root, ["run", FILE]);
    const window = await editor.open(root, `${root}/${FILE}`);
    await window.lens("Run All").waitFor();
    await window.command("EvalLens: Which Is Better?");
    await window.pick("plain against polite");
    await window.answer("Use the 4 stored replies?", "Use Stored Replies");
    await eventually(() => resultFiles(root, "**/*.html")).toHaveLength(4);
    expect(model.requests).toHaveLength(4);
  });
});
