import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Project } from "../../../src/extension/projects/project.js";
import { amountsOf, benchmarksIn } from "../../../src/extension/views/benchmark-rows.js";
import { PROJECT } from "../../support/paths.js";

test("selected subjects are run together, and a selected benchmark is run whole", () => {
  const [project, other] = [{ root: "a" }, { root: "b" }] as [Project, Project];
  const row = (benchmark: string, subject?: string) => ({
    project,
    benchmark,
    subjects: subject ? [subject] : undefined,
  });
  const rows = [row("mmlu", "law"), {}, row("quiz", "one"), row("mmlu", "art"), row("quiz"), row("quiz", "two")];
  expect(benchmarksIn([...rows, { ...row("mmlu", "law"), project: other }])).toEqual([
    { project, benchmark: "mmlu", subjects: ["law", "art"] },
    { project, benchmark: "quiz" },
    { project: other, benchmark: "mmlu", subjects: ["law"] },
  ]);
});

test.each([
  [[14_042], ["A sample of 100 questions", "A sample of 1,000 questions", "All 14,042 questions"]],
  [
    [1319, 150],
    ["A sample of 100 questions from each", "All 1,469 questions"],
  ],
  [[150], ["All 150 questions"]],
  [[0], ["A sample of 100 questions", "A sample of 1,000 questions", "All questions"]],
])("of benchmarks of %j questions, the least is offered first", (sizes, labels) => {
  expect(amountsOf(sizes).map(({ label }) => label)).toEqual(labels);
});

type Entry = { command: string; when: string; group: string };
const { commands, menus } = JSON.parse(readFileSync(join(PROJECT, "package.json"), "utf8")).contributes;

test("a folder with no tests has a short palette", () => {
  const conditional = (menus.commandPalette as Entry[]).filter(({ when }) => when !== "!evallens.hasTests");
  const shown = (commands as Entry[]).filter(({ command }) => !conditional.some((entry) => entry.command === command));
  expect(shown.length).toBeLessThanOrEqual(15);
});

test("what a row's button does is in its menu too, for the keyboard", () => {
  const entries: Entry[] = menus["view/item/context"];
  const inMenu = entries.filter(({ group }) => !group.startsWith("inline")).map(({ command }) => command);
  // Cancel is in the view's title, which Tab reaches.
  expect(entries.map(({ command }) => command).filter((command) => !inMenu.includes(command))).toEqual([
    "evallens.cancel",
  ]);
});
