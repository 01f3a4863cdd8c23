import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { PYTHON_APPS } from "../../scripts/test-tools.js";
import { APPS, expectSameWire, expectWatched } from "../support/traced-apps.js";

/** Each Python case at once is a process that imports the SDK, so the full number is for a large machine. */
const PYTHON_CASES = Number(process.env.EVALLENS_TEST_PYTHON_CASES ?? 4);

describe.skipIf(!existsSync(PYTHON_APPS.python))("in Python", () => {
  test.each([
    ["on_openai.py#answer", "gpt-4o-mini"],
    ["on_anthropic.py", "claude-haiku-4-5"],
    ["on_agents.py#answer", "gpt-4o-mini"],
  ] as const)(
    "%s shows each case its own steps and cost, and replays with no key",
    { timeout: 15_000 * PYTHON_CASES + 60_000 },
    async (name, model) => {
      await expectWatched({ function: join(APPS, name) }, model, PYTHON_CASES, () => ({
        EVALLENS_PYTHON: PYTHON_APPS.python,
      }));
    },
  );

  test("a command is watched through its SDK's base URL", async () => {
    await expectWatched({ command: [PYTHON_APPS.python, join(APPS, "on_openai.py")], input: "json" }, "gpt-4o-mini", 2);
  });

  test("a function and its provider see the same bytes, streams and aborts, traced or not", () =>
    expectSameWire({ function: join(APPS, "probe.py") }, 3));
});
