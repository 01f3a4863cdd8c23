import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { guides } from "../../../scripts/schemas.js";
import { readSuiteFile, suiteFromData } from "../../../src/formats/read-suite-file.js";
import type { SuiteFile } from "../../../src/formats/suite-file.js";
import { guideAt, type Snippet } from "../../../src/workspace/catalog/guide.js";
import { findWeakness } from "../../../src/workspace/catalog/writing-aids.js";
import { diskFiles } from "../../../src/workspace/disk-files.js";
import { initWorkspace } from "../../../src/workspace/settings/init-workspace.js";
import { PROJECT } from "../../support/paths.js";
import { tempFolder } from "../../support/temp-folder.js";

/** All that the editor would mark in the file: its problems, and the hints for weak criteria. */
async function marksIn({ problems, variants }: SuiteFile): Promise<string[]> {
  const cases = variants.flatMap((variant) => [...variant.cases]);
  expect(cases.length).toBeGreaterThan(0);
  const marks = problems.map(({ message }) => message);
  for (const testCase of cases) {
    const hint = await findWeakness(testCase);
    if (hint) marks.push(`${testCase.name}: ${hint}`);
  }
  return marks;
}

test("the starter file has no problem and gets no hint", async () => {
  const files = diskFiles();
  const { testFile } = initWorkspace({ root: tempFolder(), files });
  expect(await marksIn(await readSuiteFile(testFile, files))).toEqual([]);
});

const SAMPLES = readdirSync(join(PROJECT, "samples"), { recursive: true, encoding: "utf8" }).filter((path) =>
  /(\.eval\.yaml|test_cases\.json)$/.test(path),
);

test.each(SAMPLES)("the sample %s has no problem and gets no hint", async (path) => {
  expect(await marksIn(await readSuiteFile(join(PROJECT, "samples", path), diskFiles()))).toEqual([]);
});

test("no snippet gets a hint as it is inserted", async () => {
  const filled = ({ body }: Snippet) =>
    JSON.parse(
      JSON.stringify(body)
        .replace(/\$\{\d:([^}]*)\}/g, "$1")
        .replace(/"\^([^"]*)"/g, "$1"),
    );
  const guide = guides()["test-file"];
  const cases = guideAt(guide, ["test_cases", 0])?.defaultSnippets ?? [];
  const files = [...(guide.defaultSnippets ?? []).map(filled), ...cases.map((one) => ({ test_cases: [filled(one)] }))];
  expect(files.length).toBeGreaterThan(2);
  for (const data of files) expect(await marksIn(await suiteFromData(data, PROJECT, diskFiles()))).toEqual([]);
});
