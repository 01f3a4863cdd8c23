import { describe, expect, it } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, mockModel, sharedEditor, suiteOf } from "../support/editor-journey.js";
import { times } from "../support/random.js";
import { runCli } from "../support/run-cli.js";
import { resultFiles } from "../support/stored-results.js";
import { writeFiles } from "../support/temp-folder.js";

describe.skipIf(!HAS_EDITOR)("baselines and pruning in VS Code", () => {
  const editor = sharedEditor();
  const models = ["strong", "weak"];

  async function ranTwice() {
    const model = await mockModel(({ body, prompt }) => (body.model === "weak" && prompt !== "Say 0" ? "no" : "yes"));
    const prices = JSON.stringify(Object.fromEntries(models.map((name) => [name, { input: 1000, output: 0 }])));
    const root = editor.folder({ ".env": `${model.env}EVALLENS_PRICES='${prices}'\n` });
    for (const system_prompt of ["Be kind.", "Be brief."]) {
      writeFiles(root, { "a.eval.json": suiteOf(4, { models, defaults: { system_prompt } }) });
      await runCli(root, ["run", "a.eval.json"]);
    }
    const window = await editor.open(root);
    await window.openFile("a.eval.json");
    return { root, window };
  }

  it("saves every model's baseline, and compares each model with its own", async () => {
    const { window } = await ranTwice();
    const { panel } = window;
    await window.command("EvalLens: Set as Baseline");
    await window.pick("Every Model and Prompt");
    await window.message("Commit a.eval.json.baseline.json").waitFor();
    await window.command("EvalLens: Compare Runs");
    const side = (name: string) => panel.getByRole("combobox", { name });
    for (const model of models) {
      const run = side("Candidate").locator("option", { hasText: new RegExp(`^${model} `) });
      await side("Candidate").selectOption(await run.first().getAttribute("value"));
      await eventually(() => side("Baseline").locator("option:checked").textContent()).toMatch(
        new RegExp(`^Baseline file: ${model} · .*20\\d\\d`),
      );
      await panel.getByText("This run is the baseline").waitFor();
      await side("Candidate").selectOption(await run.last().getAttribute("value"));
      await panel.getByText("0 broken, 0 fixed").waitFor();
      await panel.getByText(`This verdict is on ${model} alone`).waitFor();
    }
    await window.screenshots("compare-own-baseline");
    await panel.getByRole("button", { name: "Swap Sides" }).click();
    await eventually(() => side("Candidate").locator("option:checked").textContent()).toMatch(/^Baseline file: weak/);
    await panel.getByText("0 broken, 0 fixed").waitFor();

    await panel.getByRole("tab", { name: "Reports" }).click();
    const oldest = panel.locator(".run").last();
    await oldest.getByRole("button", { name: "Set as Baseline" }).click();
    await window.answer(/Replace the baseline\?.*Now: .* of 4 passed.*New: /s, "Replace");
    await oldest.getByText("Baseline", { exact: true }).waitFor();
  });

  it("shows which cases are broken and which flaky, the tag that collapsed and the rise in cost", async () => {
    const asked = new Map<string, number>();
    const model = await mockModel(({ prompt }) => {
      const [at, before] = [Number(prompt.slice(4)), asked.get(prompt) ?? 0];
      asked.set(prompt, before + 1);
      return before > 0 && (at < 4 || (at === 6 && before === 1)) ? "no" : "yes";
    });
    const priced = (input: number) => `${model.env}EVALLENS_PRICES='{"bot":{"input":${input},"output":0}}'\n`;
    const test_cases = times(20, (at) => ({
      name: `Case ${at}`,
      prompt: `Say ${at}`,
      tags: at < 4 ? ["fraud"] : [],
      criteria: { contains: "yes" },
    }));
    const root = editor.folder({
      ".env": priced(10),
      "a.eval.json": { models: "bot", gate: { min_pass: 0.7 }, test_cases },
    });
    for (const command of ["run", "baseline"]) await runCli(root, [command, "a.eval.json"]);
    writeFiles(root, { ".env": priced(100) });
    const window = await editor.open(root);
    const { panel } = window;
    await window.openFile("a.eval.json");
    await window.lens("Run All").click();
    await panel.getByText("4 broken, 1 flaky").waitFor();
    await panel.getByText("Broken: failed 6 times of 6").first().waitFor();
    await window.screenshots("run-rechecked");
    await window.command("EvalLens: Compare Runs");
    for (const text of [
      "4 broken, 0 fixed, 1 flaky",
      'The tag "fraud" collapsed',
      "rose 10.0-fold",
      "the floor is 70.0%",
    ]) {
      await panel.getByText(text).waitFor();
    }
    await window.screenshots("compare-rechecked");
  });

  it("prunes only once the user has read what goes, and agreed", async () => {
    const { root, window } = await ranTwice();
    const question = /Pruning would remove 2 runs .*8 paid replies/s;
    await window.command("EvalLens: Prune Old Runs");
    await window.message(question).waitFor();
    await window.screenshots("prune");
    await window.answer(question, "Cancel");
    await window.command("EvalLens: Prune Old Runs");
    await window.message(question).waitFor();
    expect(resultFiles(root)).toHaveLength(12);
    await window.answer(question, "Remove");
    await window.message("Removed 2 runs").waitFor();
    expect(resultFiles(root)).toHaveLength(6);
  });
});
