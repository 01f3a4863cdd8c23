import { describe, expect, test } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, mockModel, sharedEditor } from "../support/editor-journey.js";

const SUITE = `test_cases:
  - prompt: Say yes
    criteria: { contains: yes }
  - prompt: Say maybe
    criteria: { contains: yes }
`;

describe.skipIf(!HAS_EDITOR)("a continuous run", () => {
  const editor = sharedEditor();

  test("asks only the case that a save changed, misses no save made meanwhile, and marks the gutter", async () => {
    let release = () => {};
    const held = new Promise<void>((resolve) => {
      release = resolve;
    });
    const model = await mockModel(async ({ prompt }) => {
      if (prompt === "Say yes, please") await held;
      return prompt;
    });
    const files = { "shop.eval.yaml": SUITE, ".env": model.env };
    const { window } = await editor.start(files, "shop.eval.yaml");
    const asked = () => model.requests.map(({ prompt }) => prompt).slice(2);
    const marks = async () => (await window.gutter()).slice(-2);
    const save = async (text: string, replacement: string) => {
      await window.replace(text, replacement);
      await window.page.keyboard.press("Control+s");
      await window.page.locator(".tab.active:not(.dirty)").waitFor();
    };
    await eventually(marks).toEqual(["run", "run"]);
    await window.command("Test: Run Tests in Current File");
    await eventually(marks).toEqual(["passed", "failed"]);

    await window.command("Testing: Focus on Test Explorer View");
    await window.page.locator(".part.sidebar").getByRole("button", { name: "Start Continuous Run" }).first().click();
    await window.type("The most to spend", "0.50");
    const status = window.page.locator(".statusbar-item", { hasText: "On save:" });
    await status.getByText("of $0.50 spent").waitFor();
    await window.openFile("shop.eval.yaml");
    await save("Say maybe", "Say yes, please");
    await eventually(asked).toEqual(["Say yes, please"]);
    await save("Say yes", "Say no");
    release();
    await eventually(marks).toEqual(["failed", "passed"]);
    expect(asked()).toEqual(["Say yes, please", "Say no"]);
    await status.click();
    await status.waitFor({ state: "detached" });
  });
});
