import fc from "fast-check";
import { expect, test } from "vitest";
import { readText } from "./read.js";

const NAMES = ["a.json", "a.jsonl", "a.yaml", "a.csv", "a.tsv", "promptfooconfig.yaml"];
const PIECES = [
  ..."{}[]\",:;\t\n\r -#&*!|>'\\/?%",
  "\n- ",
  "\n  ",
  ": ",
  "{{",
  "}}",
  "<<",
  "---",
  "1.10",
  "null",
  "file://",
  "🙂",
];
const KEYS = [
  ...["test_cases", "prompt", "expected", "criteria", "contains", "regex", "vars", "messages", "role", "content", "id"],
  ...[
    "defaults",
    "prompts",
    "models",
    "weights",
    "tools",
    "name",
    "any_of",
    "choice",
    "__proto__",
    "constructor",
    "tags",
  ],
  ...[
    "providers",
    "tests",
    "assert",
    "type",
    "value",
    "$ref",
    "config",
    "options",
    "defaultTest",
    "equals",
    "assert-set",
  ],
];

/** Whatever the text, the reader has a case or a placed problem to show, and met nothing that it did not foresee. */
async function expectSoundReading(name: string, text: string): Promise<void> {
  const { variants, problems } = await readText(name, text);
  const cases = variants.flatMap((variant) => variant.cases);
  expect(cases.length + problems.length).toBeGreaterThan(0);
  expect(problems.filter(({ message }) => /could not be read|undefined|is not a function/.test(message))).toEqual([]);
  const lines = text.split(/\r\n?|\n/).length;
  for (const { line, column, endLine } of [...problems, ...cases.map(({ span }) => span)]) {
    expect(line >= 1 && column >= 1 && endLine >= line && endLine <= lines).toBe(true);
  }
  for (const { invalid, checks = [] } of cases) expect(invalid !== undefined || checks.length > 0).toBe(true);
}

test.each(NAMES)("no text makes the reader of %s throw or hang", async (name) => {
  const text = fc.array(
    fc.oneof(fc.constantFrom(...PIECES), fc.constantFrom(...KEYS), fc.string({ unit: "binary", maxLength: 2 })),
    { size: "medium" },
  );
  await fc.assert(
    fc.asyncProperty(text, (pieces) => expectSoundReading(name, pieces.join(""))),
    { seed: 7, numRuns: 400 },
  );
});

test.each(["a.json", "promptfooconfig.json"])(
  "no data in the wrong shape makes the reader of %s throw",
  async (name) => {
    const word = fc.constantFrom(...KEYS);
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.oneof(word, fc.constantFrom(null, true, 0, 1.5, "", "{{name}}", "file://x", "echo", "#/tests")),
        fc.array(tie("value"), { maxLength: 3 }),
        fc.dictionary(word, tie("value"), { maxKeys: 5 }),
      ),
    }));
    const some = fc.dictionary(word, value, { maxKeys: 6 });
    await fc.assert(
      fc.asyncProperty(some, fc.array(some, { maxLength: 3 }), (file, cases) =>
        expectSoundReading(name, JSON.stringify({ ...file, [name === "a.json" ? "test_cases" : "tests"]: cases })),
      ),
      { seed: 7, numRuns: 500 },
    );
  },
);
