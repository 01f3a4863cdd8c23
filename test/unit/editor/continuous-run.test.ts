import { join } from "node:path";
import { expect, test } from "vitest";
import { createEngine } from "../../../src/engine/engine.js";
import { Spending } from "../../../src/engine/spending.js";
import type { Subject } from "../../../src/extension/commands/subject.js";
import { changedOnSave } from "../../../src/extension/running/changed-on-save.js";
import { FILE, openSuite } from "../history/open-suite.js";

const A = { id: "a", prompt: "file://a.md", expected: "ok" };
const B = { id: "b", prompt: "Two", expected: "ok" };

test("a save runs the sound cases that it changed, and nothing that is unsaved or unrelated", async () => {
  const { root, run, write, catalog } = await openSuite({ [FILE]: { test_cases: [A, B] }, "a.md": "One" });
  const onSave = async (saved: string, unsaved: string[] = []) => {
    const watched = [{ project: { root }, entry: catalog().add(join(root, FILE)) } as Subject];
    const [path = "", ...open] = [saved, ...unsaved].map((name) => join(root, name));
    const { subjects, waiting } = await changedOnSave(watched, [path], open);
    return [...subjects.flatMap(({ cases }) => cases ?? "all"), ...waiting];
  };
  await run();
  expect(await onSave(FILE)).toEqual([]);
  write({ "a.md": "Reworded" });
  expect([await onSave("a.md"), await onSave("notes.md")]).toEqual([["a"], []]);
  expect(await onSave("a.md", [FILE])).toEqual([`${FILE} is not saved`]);
  write({ [FILE]: { test_cases: [A, { ...B, criteria: { zzzz: 1 } }] } });
  expect(await onSave(FILE)).toEqual(["a", `${FILE} has a problem`]);
  write({ [FILE]: "{" });
  expect(await onSave(FILE)).toEqual([`${FILE} has a problem`]);
  write({ [FILE]: { models: ["./bot.js"], test_cases: [A, B] }, "bot.js": "export default () => 'ok';" });
  expect(await onSave("bot.js")).toEqual(["all"]);
});

test("calls of unknown cost are counted over all the runs that share a budget", async () => {
  const { root } = await openSuite({ [FILE]: { test_cases: [B] } });
  const spending = new Spending();
  const run = async () => {
    const request = { files: [FILE], models: [() => "ok"] };
    const made = await createEngine(() => ({ root, env: {} })).plan(request, { cap: spending.cap });
    const plan = await spending.hold(made, 1, "it", "Stop.");
    await plan.execute({}).finally(plan.close);
  };
  await run();
  await expect(run()).rejects.toThrow("This needs 1 call of unknown cost, and it may make 0 more.");
});
