import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, mockModel, sharedEditor, storedRows } from "../support/editor-journey.js";
import { filesOf, ROUTING, simulate, trueScore } from "../support/simulated-tasks.js";

describe.skipIf(!HAS_EDITOR)("improving a prompt", { timeout: 300_000 }, () => {
  const editor = sharedEditor();

  test("goes from a run to a diff, is cancelled and resumed, and is discarded, accepted and undone", async () => {
    const answer = simulate(ROUTING, 1);
    let gate: Promise<unknown> | undefined;
    const model = await mockModel(async (request, response) => {
      if (request.body.model === "writer") await gate;
      return answer(request, response);
    });
    const files = { ...filesOf(ROUTING, 120, 1), ".env": `${model.env}DEFAULT_RATER_MODEL=writer` };
    const { root, window } = await editor.start(files, "prompt.txt");
    const inTitleBar = (name: string) => window.page.locator(".editor-actions").getByLabel(name);
    const prompt = () => readFileSync(join(root, "prompt.txt"), "utf8");
    await window.lens(/Run.120.cases/).click();
    await eventually(() => storedRows(root)).toHaveLength(120);
    const standing = `${storedRows(root).filter(({ status }) => status === "passed").length} of 120 passed`;
    await window.lens(standing).waitFor();
    await window.lens(/Run.120.cases/).waitFor();

    let open = (_?: unknown) => {};
    gate = new Promise((resolve) => (open = resolve));
    await window.lens("Improve This Prompt").click();
    await window.answer("Make up to 600 calls", "Run");
    await window.message(/Proposal 1, 0 kept: \d+ of up to 600 calls/).waitFor();
    await window.screenshots("improve progress");
    await window.answer("Proposal 1", "Cancel");
    open();
    await window.message("buys nothing twice").waitFor();

    await window.lens("Improve This Prompt").click();
    await window.answer(/Make up to 5\d\d calls/, "Run");
    await window.message(/Found a better prompt.*95% interval.*Cost per case/).waitFor();
    await window.page.locator(".monaco-diff-editor").getByText("Tickets about").first().waitFor();
    await window.screenshots("improve diff");
    await inTitleBar("Discard the Improved Prompt").click();
    await window.page.locator(".monaco-diff-editor").waitFor({ state: "hidden" });
    expect(prompt()).toBe(files["prompt.txt"]);
    await window.lens(standing).waitFor();

    const bought = model.requests.length;
    await window.lens("Improve This Prompt").click();
    await window.answer("through a search before", "Use Stored Replies");
    const accept = inTitleBar("Accept the Improved Prompt");
    await accept.or(window.message("Make up to")).waitFor();
    if (!(await accept.isVisible())) await window.answer("Make up to", "Run");
    await accept.click();
    await eventually(prompt).not.toBe(files["prompt.txt"]);
    expect(trueScore(ROUTING, prompt()) - trueScore(ROUTING, ROUTING.prompt)).toBeGreaterThan(0.2);
    expect(model.requests.length).toBe(bought);
    await window.page.locator(".monaco-diff-editor").waitFor({ state: "hidden" });
    await window.screenshots("improve accepted");

    await window.command("Undo");
    await window.code("Tickets about").waitFor({ state: "hidden" });
  });
});
