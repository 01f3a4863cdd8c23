import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { messageOf } from "../../../src/core/errors.js";
import { createEditorEngine } from "../../../src/engine/editor-engine.js";
import { caseLenses, hasCasePerLine, type Lens, topLenses } from "../../../src/extension/file/lenses.js";
import type { Project } from "../../../src/extension/projects/project.js";
import { planWhatCanRun, type Refusal, tasksFor } from "../../../src/extension/running/tasks.js";
import { type Row, unfinishedRow } from "../../../src/extension/views/rows.js";
import { testRows } from "../../../src/extension/views/test-rows.js";
import type { RunRequest } from "../../../src/workspace/planning/run-request.js";
import { apiError, type MockHandler, startMockServer } from "../../support/mock-server.js";
import { type FolderContent, tempFolder, writeFiles } from "../../support/temp-folder.js";

const suite = (second = "no") => `test_cases:
  - { name: a, prompt: One, system_prompt: file://prompt.md, criteria: { contains: "yes" } }
  - { name: b, prompt: Two, criteria: { contains: "${second}" } }
`;

async function openFolder(more: FolderContent = {}, handler: MockHandler = () => "yes") {
  const server = await startMockServer(handler);
  onTestFinished(server.close);
  const root = tempFolder({ "s.eval.yaml": suite(), "prompt.md": "Be brief.", ...more });
  const env = { LLM_BASE_URL: server.url, LLM_MODEL: "m", MAX_RETRIES: "0" };
  const host = { root, pickedModels: () => undefined, isUnsaved: () => false, log() {} };
  const engine = createEditorEngine(
    () => ({ root, env }),
    host,
    () => {},
  );
  const { catalog } = engine;
  const project = { root, engine, catalog, choices: {}, folder: { name: "app" } } as Project;
  const fileAt = (name: string) => ({ project, entry: catalog.add(join(root, name)) });
  const file = fileAt("s.eval.yaml");
  return {
    ...{ server, project, file, fileAt },
    top: async (name = "s.eval.yaml") => titles(await topLenses(file, await file.entry.list(), join(root, name))),
    async aboveCases() {
      const listing = await file.entry.list();
      return titles(caseLenses(file, listing, listing.cases));
    },
    tree: async () => rendered(await testRows([project])),
    save(name: string, text: string) {
      writeFiles(root, { [name]: text });
      catalog.textChanged(join(root, name));
    },
    async run(request: RunRequest = {}, meanwhile = async () => {}) {
      const plan = await engine.plan({ files: [file.entry.path], ...request });
      const following = catalog.follow(plan);
      await meanwhile();
      await plan.execute({ onEvent: following.onEvent }).finally(following.end);
      catalog.resultsChanged();
      return plan;
    },
  };
}

const steady = (text: string) => text.replace(/\d+ ms|\d\.\d s/, "N ms");

function titles(lenses: Lens[]): Promise<string[]> {
  return Promise.all(lenses.map(async ({ line, describe }) => `${line}: ${steady((await describe()).title)}`));
}

async function rendered(rows: Row[], indent = ""): Promise<string[]> {
  const lines: string[] = [];
  for (const { look, label, description = "", children } of rows) {
    lines.push(steady(`${indent}[${look?.icon}] ${label} ${description}`.trimEnd()));
    lines.push(...(await rendered((await children?.()) ?? [], `${indent}  `)));
  }
  return lines;
}

describe("the lenses and the tree", () => {
  test("offer only to run a file that has no results", async () => {
    const { top, aboveCases, tree } = await openFolder();
    expect(await top()).toEqual(["0: Run All", "0: m · free"]);
    expect(await aboveCases()).toEqual(["1: Run", "1: Preview Request", "2: Run", "2: Preview Request"]);
    expect((await tree())[0]).toBe("[circle-large-outline] s.eval.yaml 2 cases");
  });

  test("offer Cancel during a run, and then tell the same story", async () => {
    const { top, aboveCases, tree, run } = await openFolder();
    const { counts } = await run({}, async () => expect((await top())[0]).toBe("0: Cancel"));
    expect(counts).toEqual({ earlier: 0, total: 2, passed: 1, errors: 0 });
    expect(await top()).toEqual(["0: Run All", "0: Run Failed (1)", "0: 1 of 2 passed", "0: m · free"]);
    expect(await aboveCases()).toEqual(expect.arrayContaining(["1: Passed · N ms", "2: Failed · N ms"]));
    expect(await tree()).toEqual([
      "[error] s.eval.yaml 1 of 2 passed",
      "  [pass] a N ms",
      expect.stringMatching(/^ {2}\[error] b .*"no"/),
    ]);
  });

  test("take the tick from a case whose prompt file was edited, in that file too", async () => {
    const { top, tree, run, save } = await openFolder({ "s.eval.yaml": suite("yes") });
    await run();
    save("prompt.md", "Be long.");
    expect(await top("prompt.md")).toEqual(["0: Run 1 case in s.eval.yaml", "0: 1 result stale"]);
    expect(await top()).toContain("0: Run Changed (1)");
    expect((await tree()).slice(0, 2)).toEqual(["[history] s.eval.yaml 1 passed, 1 stale", "  [history] a stale"]);
  });

  test("call Run Changed free when only a criterion was edited, and it is", async () => {
    const { top, run, save, file, server } = await openFolder();
    await run();
    save("s.eval.yaml", suite("yes"));
    expect(await top()).toContain("0: Run Changed (1) · free");
    await run((await file.entry.requestFor("changed")) as RunRequest);
    expect([server.requests.length, (await top())[1]]).toEqual([2, "0: 2 of 2 passed"]);
    expect(await file.entry.requestFor("changed")).toBe("Every case of this file has an up-to-date result.");
    expect(await file.entry.requestFor("failed")).toBe("No case of this file has failed.");
  });

  test("list a run whose call failed as unfinished, until it is resumed", async () => {
    let down = true;
    const flaky: MockHandler = ({ prompt }) => (down && prompt === "Two" ? apiError(500, { message: "Down" }) : "yes");
    const { project, run, server } = await openFolder({}, flaky);
    await run();
    const runs = await project.engine.unfinishedRuns();
    expect(runs.map((one) => unfinishedRow({ project, ...one }, true).description)).toEqual([
      "1 call to retry · m · app",
    ]);
    down = false;
    await run(runs[0]?.resume.request);
    expect([await project.engine.unfinishedRuns(), server.requests.length]).toEqual([[], 3]);
  });
});

describe("one click", () => {
  test("runs whole files in one request, and no case of them twice", async () => {
    const { file, fileAt } = await openFolder({ "t.eval.yaml": suite(), "u.eval.yaml": suite() });
    const [t, u] = [fileAt("t.eval.yaml"), fileAt("u.eval.yaml")];
    const tasks = tasksFor([file, t, { ...t, cases: ["a"] }, { ...u, cases: ["a"] }, { ...u, cases: ["b"] }]);
    expect(tasks.map(({ request }) => request)).toEqual([
      { files: [file.entry.path, t.entry.path] },
      { files: [u.entry.path], cases: ["a", "b"] },
    ]);
  });

  test("plans the sound files, and names the broken one", async () => {
    const { project } = await openFolder({ "broken.eval.yaml": "test_cases: [" });
    const refusals: Refusal[] = [];
    const task = { project, request: { files: ["broken.eval.yaml", "s.eval.yaml"] } };
    const planned = await planWhatCanRun(task, ({ request }) => project.engine.plan(request), refusals);
    expect(planned.flatMap(({ plan }) => plan.jobs.map(({ run }) => run.suite.name))).toEqual(["s.eval.yaml"]);
    expect(refusals.map(({ task, thrown }) => [task.request.files, messageOf(thrown)])).toEqual([
      [["broken.eval.yaml"], expect.stringContaining("broken.eval.yaml:1")],
    ]);
  });
});

test("runs that overlap in one folder share its limit on calls at once, and a single case goes first", async () => {
  const held: (() => void)[] = [];
  const many = { test_cases: ["A", "B", "C"].map((prompt) => ({ prompt, criteria: { contains: "yes" } })) };
  const { project, server } = await openFolder(
    { "many.eval.json": many, "more.eval.json": many },
    () => new Promise((answer) => held.push(() => answer("yes"))),
  );
  const start = async (request: RunRequest) => {
    const plan = await project.engine.plan(request, { flags: { concurrency: 1 } });
    await plan.authorize();
    return { ended: plan.execute({ store: false }) };
  };
  const runs = [await start({ files: ["many.eval.json"] })];
  await expect.poll(() => held.length).toBe(1);
  runs.push(await start({ files: ["more.eval.json"] }), await start({ files: ["s.eval.yaml"], cases: ["b"] }));
  for (let answered = 0; answered < 7; answered++) {
    await expect.poll(() => held.length).toBeGreaterThan(0);
    await setTimeout(50);
    expect(held).toHaveLength(1);
    held.pop()?.();
  }
  await Promise.all(runs.map(({ ended }) => ended));
  expect(server.requests[1]?.prompt).toBe("Two");
});

test.each([
  ["t.eval.csv", 'prompt,expected\n"Two\nlines",a\n"And\nagain",b\n', true],
  ["t.eval.jsonl", '{"prompt": "One", "expected": "a"}\n', true],
  ["t.eval.yaml", suite(), true],
  ["t.eval.yaml", "- prompt: One\n  expected: a\n- prompt: Two\n  expected: b\n", false],
  ["t.eval.yaml", "- { prompt: Alone, expected: a }\n", false],
])("only a file with one case a line has its lens at the cursor: %s %j", async (name, text, expected) => {
  const { entry } = (await openFolder({ [name]: text })).fileAt(name);
  expect(hasCasePerLine((await entry.list()).cases, entry.path)).toBe(expected);
});
