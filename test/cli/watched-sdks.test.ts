import { join } from "node:path";
import { expect, test } from "vitest";
import type { Result } from "../../src/core/result.js";
import { orderModel } from "../support/order-model.js";
import { runNode } from "../support/run-cli.js";
import { APPS, expectTraces, expectWatched, orders } from "../support/traced-apps.js";
import { watchedApp } from "../support/watched-app.js";

test.each([
  ["on-openai.ts#chat", "gpt-4o-mini"],
  ["on-openai.ts#responses", "gpt-4o-mini"],
  ["on-anthropic.ts", "claude-haiku-4-5"],
  ["on-ai-sdk.ts#text", "gpt-4o-mini"],
  ["on-ai-sdk.ts#result", "claude-haiku-4-5"],
] as const)(
  "%s shows each of 64 cases at once its own steps and cost, and replays with no key",
  async (name, model) => {
    const variables = (url: string) => (name.includes("ai-sdk") ? { ANTHROPIC_BASE_URL: url } : {});
    await expectWatched({ function: join(APPS, name) }, model, 64, variables);
  },
);

test("a function given to the library is watched, though its client was made before the library was loaded", async () => {
  const script = `
    import { createJiti } from ${JSON.stringify(import.meta.resolve("jiti"))};
    const { chat } = await createJiti(import.meta.url).import(${JSON.stringify(join(APPS, "on-openai.ts"))});
    const { runFile } = await import(${JSON.stringify(new URL("../../dist/index.mjs", import.meta.url))});
    const report = await runFile("app.eval.json", { model: chat, concurrency: 64 });
    console.log(JSON.stringify(report.runs[0].results));`;
  const app = await watchedApp(orderModel, { test_cases: orders(64) }, { "main.mjs": script });
  const { stdout, stderr } = await runNode(app.root, ["main.mjs"], app.env);
  expect(stderr).toBe("");
  expectTraces(
    JSON.parse(stdout).sort((a: Result, b: Result) => a.index - b.index),
    64,
    "gpt-4o-mini",
  );
});
