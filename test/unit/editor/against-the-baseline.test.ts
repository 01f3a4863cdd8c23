import { expect, test } from "vitest";
import type { Result } from "../../../src/core/result.js";
import type { RunHeader } from "../../../src/core/run.js";
import { describeVerdict } from "../../../src/extension/describe-state.js";
import { type CaseState, toBriefRow } from "../../../src/workspace/catalog/listing.js";
import { isChosen } from "../../../src/workspace/results/find-run.js";

const row = (status: string, outcome?: string, tries = 0) =>
  toBriefRow({ status, model_answer: "", recheck: outcome && { outcome, tries: Array(tries).fill({}) } } as Result);

test.each([
  [[row("failed", "broken", 5)], false, "Broken: failed 6 times of 6"],
  [[row("failed", "flaky", 1)], false, "Flaky: recovered on try 2"],
  [[row("passed"), row("failed", "broken", 5)], false, "1 of 2 passed, broken"],
  [[row("failed", "broken", 5)], true, "Stale: failed before the edit"],
  [[row("failed")], false, "Failed"],
])("a case's lens says whether it broke or is flaky (%#)", (rows, stale, said) => {
  expect(describeVerdict({ kind: "failed", status: "failed", rows, stale, partial: false } as CaseState)).toBe(said);
});

test("a promptfoo provider's run is chosen by our name for the model too", () => {
  const chosen = (model: string, wanted: string) => isChosen({ model } as RunHeader, { model: wanted });
  expect(chosen("openai:m1", "openai/m1")).toBe(true);
  expect(chosen("ollama:chat:llama3:8b", "ollama/llama3:8b")).toBe(true);
  expect(chosen("ollama/llama3:8b", "ollama/llama3:70b")).toBe(false);
  expect(chosen("openai:m1", "azure/m1")).toBe(false);
});
