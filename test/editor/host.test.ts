import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { HAS_EDITOR, startEditor } from "../support/editor.js";
import { buildHostTests } from "../support/editor-companion.js";

test.skipIf(!HAS_EDITOR)("the tests inside the extension host pass", async () => {
  const editor = await startEditor();
  onTestFinished(editor.close);
  const companion = editor.newFolder("companion");
  await editor.open(editor.newFolder("shop"), { companion, hostTests: await buildHostTests(companion) });
  const file = join(companion, "outcomes.json");
  await expect.poll(() => existsSync(file), { timeout: 150_000 }).toBe(true);
  const outcomes = Object.entries(JSON.parse(readFileSync(file, "utf8")));
  expect(outcomes.length).toBeGreaterThan(0);
  expect(outcomes.filter(([, outcome]) => outcome !== "passed")).toEqual([]);
});
