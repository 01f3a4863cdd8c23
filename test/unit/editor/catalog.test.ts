import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  describeModels,
  describeRunning,
  describeStanding,
  describeState,
  reasonOn,
} from "../../../src/extension/describe-state.js";
import { Catalog } from "../../../src/workspace/catalog/catalog.js";
import { unfinishedRuns } from "../../../src/workspace/history/unfinished.js";
import { planRun } from "../../../src/workspace/planning/plan-run.js";
import type { RunRequest } from "../../../src/workspace/planning/run-request.js";
import { findRuns } from "../../../src/workspace/results/find-run.js";
import { executePlan } from "../../../src/workspace/running/execute-plan.js";
import { openWorkspace } from "../../../src/workspace/workspace.js";
import { apiError, type MockHandler, startMockServer } from "../../support/mock-server.js";
import { resultFiles } from "../../support/stored-results.js";
import { tempFolder, writeFiles } from "../../support/temp-folder.js";

const suite = (extra = {}) => ({
  ...extra,
  test_cases: [
    { name: "a", prompt: "One", system_prompt: "file://prompt.md", criteria: { contains: "yes" } },
    { name: "b", prompt: "Two", criteria: { contains: "no" } },
  ],
});

async function setUp(handler: MockHandler = () => "yes") {
  const server = await startMockServer(handler);
  onTestFinished(server.close);
  const root = tempFolder({ "s.eval.json": suite(), "prompt.md": "Be brief." });
  const unsaved = new Map<string, string>();
  const picked: { models?: string[] } = {};
  const env = {
    LLM_BASE_URL: server.url,
    LLM_MODEL: "m",
    MAX_RETRIES: "0",
    EVALLENS_PRICES: '{"judge":{"input":100,"output":0}}',
  };
  const workspace = () => openWorkspace({ root, env, openText: (path) => unsaved.get(path) });
  const catalog = new Catalog(
    {
      root,
      workspace: async () => workspace(),
      pickedModels: () => picked.models,
      isUnsaved: (path) => unsaved.has(path),
      log() {},
    },
    () => {},
  );
  const entry = catalog.add(join(root, "s.eval.json"));
  await entry.list();
  return {
    root,
    workspace,
    server,
    catalog,
    entry,
    standing: async () => describeStanding(await (await entry.list()).standing()),
    async state(id: string) {
      const state = (await entry.list()).stateOf(id);
      return state && describeState(state).replace(/\d+ ms/, "N ms");
    },
    pick(models?: string[]) {
      picked.models = models;
      catalog.settingsChanged();
    },
    save(name: string, content: string | object) {
      unsaved.delete(join(root, name));
      writeFiles(root, { [name]: content });
      catalog.textChanged(join(root, name));
    },
    type(name: string, content: unknown) {
      unsaved.set(join(root, name), typeof content === "string" ? content : JSON.stringify(content, null, 4));
      catalog.textChanged(join(root, name));
    },
    async run(request: RunRequest = {}, onStart = () => {}) {
      const plan = await planRun(workspace(), { files: [entry.path], ...request });
      const following = catalog.follow(plan);
      onStart();
      await executePlan(plan, following).finally(following.end);
    },
  };
}

describe("the catalog", () => {
  test("lists a sheet once while a test file of its name links to it", async () => {
    const { root, catalog, save } = await setUp();
    const names = () => catalog.entries.map(({ suite }) => suite.name);
    save("a.eval.csv", "prompt,expected\nHi,Hello");
    save("a.eval.yaml", "test_cases: file://a.eval.csv");
    save("all.eval.yaml", "test_cases: file://a.eval.csv");
    for (const name of ["a.eval.csv", "a.eval.yaml", "all.eval.yaml"]) await catalog.add(join(root, name)).read();
    catalog.add(join(root, "a.eval.csv"));
    expect(names()).toEqual(["a.eval.yaml", "all.eval.yaml", "s.eval.json"]);
    catalog.remove(join(root, "a.eval.yaml"));
    expect(names()).toEqual(["a.eval.csv", "all.eval.yaml", "s.eval.json"]);
  });

  test("does not read unasked a small test file that links to a very large one", async () => {
    const { root, catalog, save } = await setUp();
    save("big data.csv", "prompt,expected\n".padEnd(6 * 2 ** 20));
    save("a.eval.yaml", "test_cases: file://big data.csv\n");
    save("b.eval.yaml", "test_cases: file://s.eval.json\n");
    expect(["a", "b"].map((name) => catalog.add(join(root, `${name}.eval.yaml`)).isAtHand)).toEqual([false, true]);
  });

  test("shows the same outcomes live as it later reads from disk, and forgets deleted ones", async () => {
    const { root, catalog, entry, run, standing, state } = await setUp();
    expect(await standing()).toBe("2 cases");
    await run({}, () => expect([...entry.pending.keys()]).toEqual(["a", "b"]));
    const shown = async () => [entry.pending.size, await standing(), await state("a"), await state("b")];
    expect(await shown()).toEqual([0, "1 of 2 passed", "Passed · N ms", "Failed · N ms"]);
    catalog.resultsChanged();
    expect(await shown()).toEqual([0, "1 of 2 passed", "Passed · N ms", "Failed · N ms"]);
    rmSync(join(root, "results"), { recursive: true });
    catalog.resultsChanged();
    expect(await standing()).toBe("2 cases");
  });

  test("shows a model's results though another's run is damaged", async () => {
    const { root, catalog, run, standing } = await setUp();
    await run({ models: ["m", "other"] });
    writeFileSync(resultFiles(root, "**/other*.jsonl")[0] ?? "", "torn");
    catalog.resultsChanged();
    expect(await standing()).toBe("1 of 2 passed");
  });

  test("marks only the cases that use an edited prompt as stale, until the edit is undone", async () => {
    const { entry, run, type } = await setUp();
    const stale = async () => (await (await entry.list()).standing()).stale;
    await run();
    type("prompt.md", "Be kind.");
    expect(await stale()).toEqual(["a"]);
    type("prompt.md", "Be brief.");
    expect(await stale()).toEqual([]);
  });

  test.each([
    ["a function's file", { models: ["./bot.js"] }, undefined, "bot.js"],
    ["a picked function's file", {}, ["./bot.js"], "bot.js"],
    ["a file that the function imports", { models: ["./bot.js"] }, undefined, "rules.js"],
    ["a command's script", { models: [`exec:"${process.execPath}" bot.js`] }, undefined, "bot.js"],
    ["a file under depends_on", { models: [{ function: "./bot.js", depends_on: ["*.txt"] }] }, undefined, "faq.txt"],
  ])("marks results stale while %s differs from what ran, saved or not", async (_, settings, models, edited) => {
    const { catalog, run, pick, save, type, standing } = await setUp();
    const code =
      'require("./rules.js"); module.exports = () => "yes"; if (require.main === module) console.log("yes");';
    for (const name of ["bot.js", "rules.js", "faq.txt"]) save(name, code);
    save("s.eval.json", suite(settings));
    pick(models);
    await run({ models });
    catalog.resultsChanged();
    expect(await standing()).toBe("1 of 2 passed");
    for (const edit of [type, save]) {
      edit(edited, `${code} // Edited`);
      expect(await standing()).toBe("2 results stale");
      save(edited, code);
      expect(await standing()).toBe("1 of 2 passed");
    }
  });

  test.each([
    ["the file's temperature", { temperature: 1 }, {}, ["a", "b"]],
    ["the model's own", { models: [{ model: "m", max_tokens: 9 }] }, {}, ["a", "b"]],
    ["the rater", { rater: "other" }, {}, ["a", "b"]],
    ["a scoring script", {}, { "check.js": "module.exports = () => false;" }, ["b"]],
    ["another model", { models: ["m", { model: "n", temperature: 1 }] }, {}, []],
  ])("marks what an edit to %s outdates, for the gate as for the editor", async (_, settings, files, stale) => {
    const test_cases = [
      { name: "a", prompt: "One", expected: "yes" },
      { name: "b", prompt: "Two", criteria: { custom: "./check.js" } },
    ];
    const { root, entry, run, save, catalog, workspace } = await setUp();
    writeFiles(root, { "check.js": "module.exports = () => true;" });
    save("s.eval.json", { test_cases });
    await run();
    catalog.resultsChanged();
    writeFiles(root, files);
    save("s.eval.json", { ...settings, test_cases });
    expect((await (await entry.list()).standing()).stale).toEqual(stale);
    const gated = await findRuns(workspace(), "s.eval.json").catch(() => undefined);
    expect(gated === undefined).toBe(stale.length > 0);
  });

  test("marks the results of a promptfoo provider stale only once it is edited", async () => {
    const code = 'module.exports = class { id() { return "bot"; } async callApi() { return { output: "yes" }; } };';
    const { run, save, standing } = await setUp();
    save("bot.js", code);
    const tests = [{ vars: { q: "One" }, assert: [{ type: "contains", value: "yes" }] }];
    save("s.eval.json", { prompts: ["Say {{q}}"], providers: [{ id: "file://bot.js", config: { a: 1 } }], tests });
    await run();
    expect(await standing()).toBe("1 of 1 passed");
    save("bot.js", `${code}\n`);
    expect(await standing()).toBe("1 result stale");
  });

  test("gives the judge's cost where the system's own is unknown", async () => {
    const { run, save, state } = await setUp(() => '{"pass": true, "reason": "It is."}');
    save("bot.js", 'module.exports = () => "yes";');
    const test_cases = [{ name: "a", prompt: "One", criteria: { rubric: "Polite" } }];
    save("s.eval.json", { models: ["./bot.js"], rater: "judge", test_cases });
    await run();
    expect(await state("a")).toBe("Passed · N ms · $0.0010 for the judge");
  });

  test("does not count a case that was never run as one that did not pass", async () => {
    const { run, standing } = await setUp();
    await run({ cases: ["a"] });
    expect(await standing()).toBe("1 passed, 1 not run");
  });

  test("does not call a result stale because the file was reformatted or reordered", async () => {
    const { run, type, standing } = await setUp();
    await run();
    type("s.eval.json", { test_cases: suite().test_cases.reverse() });
    expect(await standing()).toBe("1 of 2 passed");
  });

  test("names the model whose results it shows when that is not the one in use", async () => {
    const { run, pick, state, standing } = await setUp();
    await run({ models: ["other"] });
    expect(await state("a")).toBe("Passed on other · N ms");
    pick(["other", "m"]);
    expect([await state("a"), await standing()]).toEqual([
      "Passed, others not run · N ms",
      "1 passed on other; on both: 1 failed, 1 not run",
    ]);
    await run({ models: ["m"] });
    expect(await state("a")).toBe("2 of 2 passed · N ms");
  });

  test("drops the repeats of an older run when the case is run once", async () => {
    let answer = "maybe";
    const { catalog, run, state } = await setUp(() => answer);
    await run({ repeat: 3 });
    expect(await state("a")).toBe("0 of 3 passed · N ms");
    answer = "yes";
    await run({ cases: ["a"] });
    expect(await state("a")).toBe("Passed · N ms");
    catalog.resultsChanged();
    expect(await state("a")).toBe("Passed · N ms");
  });

  test("prices a file without a call, and gives no price for one that cannot run", async () => {
    const { entry, server, type } = await setUp();
    type("s.eval.json", suite({ models: ["openai/gpt-4o-mini"] }));
    expect((await entry.price())?.cost_usd).toBeGreaterThan(0);
    type("s.eval.json", "{");
    expect([await entry.price(), server.requests]).toEqual([undefined, []]);
  });

  test("offers to resume a run whose calls failed, until it has been done again", async () => {
    let down = true;
    const { workspace, run } = await setUp(({ prompt }) =>
      down && prompt === "Two" ? apiError(500, { message: "Down" }) : "yes",
    );
    const offered = async () => (await unfinishedRuns(workspace)).length;
    await run({ cases: ["b"] });
    expect(await offered()).toBe(0);
    await run();
    expect(await offered()).toBe(1);
    down = false;
    await run();
    expect(await offered()).toBe(0);
  });
});

test("long names of models keep their ends, and leave room for a run's progress and a failure's reason", () => {
  const long = ["8b", "70b"].map((size) => `acme-research-laboratories/instruct-preview-${size}`);
  expect(describeModels(long)).toMatch(/^acme-.*….*-8b, acme-.*….*-70b$/);
  expect(describeRunning("a.eval.yaml", long)).toBe("a.eval.yaml on 2 models");
  expect(describeRunning("a.eval.yaml", ["small", "large"])).toBe("a.eval.yaml on small, large");
  expect(reasonOn("large", "Too long")).toBe("Too long (large)");
});
