import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { mockModel, sharedEditor } from "../support/editor-journey.js";
import { copySamples } from "../support/editor-samples.js";
import { orderModel } from "../support/order-model.js";
import { PROJECT } from "../support/paths.js";
import { runCli } from "../support/run-cli.js";

describe.skipIf(!HAS_EDITOR)("an agent in VS Code", () => {
  const editor = sharedEditor();

  test("Compare shows the step at which the samples' second agent goes wrong", async () => {
    const root = copySamples(editor.folder({}));
    for (const agent of ["agent", "agent-v2"])
      await runCli(root, ["run", "agent.eval.yaml", "--model", `./${agent}.ts#answer`]);
    const window = await editor.open(root);
    const { panel } = window;
    await window.command("EvalLens: Show Results");
    await panel.getByRole("tab", { name: "Compare" }).click();
    await panel.getByText("Gate failed").waitFor();
    await panel.locator(".case-row").first().click();
    await panel.getByText("Where the runs part, in turn 3").waitFor();
    expect(await panel.locator(".parting > *").allInnerTexts()).toEqual([
      expect.stringMatching(/get_order.*A1003/s),
      expect.stringMatching(/get_order.*A1001/s),
    ]);
    expect(await panel.locator(".turn[open] > summary").allInnerTexts()).toEqual([
      expect.stringMatching(/Turn 3\s+Passed/),
      expect.stringMatching(/Turn 3\s+Failed/),
    ]);
    await window.screenshots("agent-compare");
  });

  test("an unchanged app on the openai package shows each step's tokens and cost, and the turn that failed", async () => {
    const model = await mockModel(orderModel);
    const turns = [
      { prompt: "Where is order A1?", criteria: { tool_calls: "get_order" } },
      { prompt: "Where is order A2?", criteria: { not_called: "get_order" } },
    ];
    const { window } = await editor.start(
      {
        ".env": `OPENAI_BASE_URL=${model.url}\nOPENAI_API_KEY=test-key\n`,
        "app.eval.json": {
          models: [{ function: join(PROJECT, "test/fixtures/apps/on-openai.ts#chat") }],
          test_cases: [{ name: "Two orders", turns }],
        },
      },
      "app.eval.json",
    );
    await window.lens("Run").first().click();
    await window.lens(/Failed · /).click();
    const failed = window.panel.locator(".turn-failed");
    await failed.waitFor();
    expect(await failed.locator("summary").first().innerText()).toMatch(/Turn 2\s+Failed.*\$0\.00047/s);
    expect(await failed.locator(".step-head .spent").allInnerTexts()).toEqual([
      expect.stringMatching(/^gpt-4o-mini · 1,002 in, \d+ out · .*\$/),
      expect.stringMatching(/^gpt-4o-mini · 2,002 in, \d+ out · .*\$/),
    ]);
    await window.screenshots("agent-steps");
  });
});
