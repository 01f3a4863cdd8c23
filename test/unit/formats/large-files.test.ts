import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hashCase } from "../../../src/core/hash.js";
import { readSuiteFile, streamSuiteFile } from "../../../src/formats/read-suite-file.js";
import type { FileCase } from "../../../src/formats/suite-file.js";
import { diskFiles } from "../../../src/workspace/disk-files.js";
import { tempFolder } from "../../support/temp-folder.js";

/** Past both sizes at which a file is read in parts and its cases are not held. */
const COUNT = 10_050;
const promptOf = (at: number) => `Niño 🙂 "${at}"\n${"word ".repeat(at === 5000 ? 40_000 : 80)}\nend`;
const rows = (row: (at: number) => string) => Array.from({ length: COUNT }, (_, at) => row(at)).join("");

const FILES = {
  "a.jsonl": rows((at) => `${JSON.stringify({ name: `n${at % 10_000}`, prompt: promptOf(at), expected: 1 })}\n`),
  "a.csv":
    `\uFEFFTitle\nname;prompt;expected\n${rows((at) => `n${at % 10_000};"${promptOf(at).replaceAll('"', '""')}";1\n`)}`.replaceAll(
      "\n",
      "\r\n",
    ),
};

const outline = (testCase: FileCase) => JSON.stringify([testCase.id, hashCase(testCase), testCase.span]);

test.each(Object.entries(FILES))(
  "a large %s gives the cases and lines that it gives whole, even after it is overwritten",
  async (name, text) => {
    const path = join(tempFolder({ [name]: text }), name);
    const whole = await readSuiteFile(path, { ...diskFiles(), readLarge: undefined });
    const { variants, problems } = await streamSuiteFile(path, diskFiles());
    writeFileSync(path, "edited");
    const cases = variants[0]?.cases ?? [];
    expect([problems, cases.length, Array.isArray(cases)]).toEqual([[], COUNT, false]);
    expect(Array.from(cases, outline)).toEqual(whole.variants[0]?.cases.map(outline));
  },
  60_000,
);

test.each([
  ["a.jsonl", '{"prompt": \n{"prompt": "a", "regex": "("}\n', [COUNT + 1, COUNT + 2]],
  ["a.csv", "x;a;1;surplus\ny;b;\n", [3 * COUNT + 3, 3 * COUNT + 4]],
  ["a.csv", 'x;"never closed;1\n', [3 * COUNT + 3]],
] as const)(
  "a problem at the end of a large linked %s is known before any case is taken: %j",
  async (name, end, lines) => {
    const root = tempFolder({ "a.json": { test_cases: `file://${name}` }, [name]: FILES[name] + end });
    const { problems } = await streamSuiteFile(join(root, "a.json"), diskFiles());
    expect(problems.map(({ line }) => line)).toEqual(lines);
  },
  60_000,
);
