import { expect, it } from "vitest";
import { modelWorkspace } from "../support/model-workspace.js";
import { lastRows } from "../support/stored-results.js";

const REPLIES = ["[THINK]The secret is 7[/THINK]No.", "The secret ends at </think> in a reply.", "<think>Hm"];

it.each([
  "run a.eval.json --model tiny",
  "run a.eval.json --model ./bot.js",
  "run a.eval.json --model exec:cat",
  "score a.eval.json outputs.json",
])("%s scores the answer, all of it, and never the thinking", async (command) => {
  const { cli, root } = await modelWorkspace(({ body }) => body.messages?.at(-1)?.content as string, {
    "a.eval.json": { test_cases: REPLIES.map((prompt) => ({ prompt, criteria: { not_contains: "secret" } })) },
    "bot.js": "module.exports = (input) => ({ output: input });",
    "outputs.json": REPLIES,
  });
  await cli(command);
  expect(lastRows(root)).toMatchObject([
    { status: "passed", model_answer: "No.", thinking: "The secret is 7" },
    { status: "failed", model_answer: REPLIES[1] },
    { status: "error", error: { kind: "truncated" }, thinking: "Hm" },
  ]);
});
