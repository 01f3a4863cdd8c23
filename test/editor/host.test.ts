import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { buildHostTests } from "../support/editor-companion.js";
import { sharedEditor } from "../support/editor-journey.js";

describe.skipIf(!HAS_EDITOR)("inside the extension host", () => {
  const editor = sharedEditor();

  test("the tests of test/editor/host pass", async () => {
    const companion = editor.folder({}, "companion");
    await editor.open(editor.folder({}, "hosted"), undefined, companion, await buildHostTests(companion));
    const file = join(companion, "outcomes.json");
    await expect.poll(() => existsSync(file), { timeout: 150_000 }).toBe(true);
    const outcomes = Object.entries(JSON.parse(readFileSync(file, "utf8")));
    expect(outcomes.length).toBeGreaterThan(0);
    expect(outcomes.filter(([, outcome]) => outcome !== "passed")).toEqual([]);
  });
});
