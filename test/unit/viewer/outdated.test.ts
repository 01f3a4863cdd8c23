import { expect, it } from "vitest";
import { runFile } from "../../../src/index.js";
import { tempFolder, writeFiles } from "../../support/temp-folder.js";
import { openPanel } from "./open-panel.js";

it("neither counts a result nor passes any model's gate from before a prompt was edited", async () => {
  const shared = { prompt: "Hi", system_prompt: "file://prompt.md" };
  const cases = [
    { id: "passes", ...shared, expected: "ok" },
    { id: "fails", ...shared, expected: "no" },
    { id: "alone", prompt: "Hi", expected: "ok" },
  ];
  const root = tempFolder({ "a.eval.json": { test_cases: cases }, "prompt.md": "Be kind" });
  const run = async (model: () => string) =>
    (await runFile("a.eval.json", { root, resultsDir: "results", model })).runs[0]?.id ?? "";
  const one = () => "ok";
  const two = () => "ok";
  const suite = { kind: "file", name: "a.eval.json" } as const;
  const baseline = await run(one);
  const candidates = [await run(one), await run(two)];
  const look = async () => {
    const { ask } = openPanel(root);
    const { runs, notes } = await ask("overview", { source: { kind: "latest", suite } });
    const verdicts = candidates.map(
      async (candidate) => (await ask("verdict", { source: { kind: "compare", suite, baseline, candidate } })).verdict,
    );
    return [runs[0]?.summary.passed, runs[0]?.summary.total, notes, await Promise.all(verdicts)];
  };
  expect(await look()).toEqual([2, 3, [], ["pass", "pass"]]);
  writeFiles(root, { "prompt.md": "Be rude" });
  expect(await look()).toEqual([
    1,
    1,
    [expect.stringContaining("Not counted: 2 cases")],
    ["inconclusive", "inconclusive"],
  ]);
});
