import { expect, it } from "vitest";
import { runFile } from "../../../src/index.js";
import { tempFolder, writeFiles } from "../../support/temp-folder.js";
import { openPanel } from "./open-panel.js";

it("neither counts a pass nor passes the gate on results from before a prompt was edited", async () => {
  const cases = [
    { id: "shared", prompt: "Hi", system_prompt: "file://prompt.md", expected: "ok" },
    { id: "alone", prompt: "Hi", expected: "ok" },
  ];
  const root = tempFolder({ "a.eval.json": { test_cases: cases }, "prompt.md": "Be kind" });
  const run = async () =>
    (await runFile("a.eval.json", { root, resultsDir: "results", model: () => "ok" })).runs[0]?.id ?? "";
  const suite = { kind: "file", name: "a.eval.json" } as const;
  const compare = { kind: "compare", suite, baseline: await run(), candidate: await run() } as const;
  const look = async () => {
    const { ask } = openPanel(root);
    const { runs, notes } = await ask("overview", { source: { kind: "latest", suite } });
    return [runs[0]?.summary.passed, notes, (await ask("verdict", { source: compare })).verdict];
  };
  expect(await look()).toEqual([2, [], "pass"]);
  writeFiles(root, { "prompt.md": "Be rude" });
  expect(await look()).toEqual([1, [expect.stringContaining("Not counted: 1 case")], "inconclusive"]);
});
