import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, listing, mockModel, sharedEditor, storedRows, suiteOf } from "../support/editor-journey.js";
import { compareWithSecondBot, copySamples } from "../support/editor-samples.js";
import { apiError, type MockHandler } from "../support/mock-server.js";
import { DATA, HAS_DATA } from "../support/paths.js";
import { runCli } from "../support/run-cli.js";
import { writeFiles } from "../support/temp-folder.js";
import { failed, storeRun } from "../unit/viewer/made-runs.js";

/** A running Ollama with two models, and a mirror of the benchmarks. */
const services: MockHandler = ({ path, body }, response) => {
  if (path === "/ollama/v1/models") return listing("always-a", "always-b");
  if (path === "/ollama/v1/chat/completions") return `The answer is ${body.model?.at(-1)?.toUpperCase()}`;
  const file = join(DATA, "pulze-evals", path.replace("/mirror/", ""));
  if (!path.startsWith("/mirror/") || !existsSync(file)) return { status: 404, json: {} };
  response.end(readFileSync(file));
  return undefined;
};

describe.skipIf(!HAS_EDITOR)("running from the editor", () => {
  const editor = sharedEditor({ services });

  test("the welcome view and the walkthrough lead from an empty folder to a first result, with no key", async () => {
    const { window } = await editor.start({});
    await window.showSideBar();
    await window.page.getByText("Take the tour").click();
    await window.page.getByText("From an empty folder to a first result").first().waitFor();
    await window.screenshots("welcome");
    await window.page.locator(".part.sidebar").getByRole("button", { name: "Create a Starter Test File" }).click();
    await window.lens("Run All").click();
    await window.lens("2 of 2 passed").waitFor();
    await window.panel.getByText("Converts kilometres").first().waitFor();

    await window.openFile("bot.ts");
    await window.replace("0.621371", "0.5");
    await window.lens("2 results stale").waitFor();
    await window.lens("Run 2 cases in test_cases.json").click();
    await window.lens("1 of 2 passed").waitFor();
  });

  test("a missing key offers the picker, whose choice wins over the file's until it is cleared", async () => {
    const { root, window } = await editor.start(
      { "test_cases.json": suiteOf(1, { models: ["openai/gpt-4o-mini"] }) },
      "test_cases.json",
    );
    await window.lens(/gpt-4o-mini · about \$0\.0/).waitFor();
    await window.lens("Run").click();
    await window.answer("OpenAI needs a key", "Select Model");
    await window.quickPickRow("ollama/always-b").waitFor();
    await window.screenshots("picker");
    await window.pick("ollama/always-b");
    await window.lens(/Failed · /).waitFor();
    expect(storedRows(root)).toMatchObject([{ model: "ollama/always-b" }]);
    await eventually(() => window.statusBar.innerText()).toContain("ollama/always-b");

    await window.command("EvalLens: Use Each Test File's Own Models");
    await window.lens(/Failed on ollama\/always-b/).waitFor();
    await window.lens(/gpt-4o-mini · about/).waitFor();
  });

  test("a key is asked for, kept for its own origin only, and never written to the folder", async () => {
    const guarded: MockHandler = ({ headers }) =>
      headers.authorization === "Bearer typed-secret"
        ? "yes"
        : apiError(401, { message: "Who? [Fix](command:workbench.action.quit)" });
    const [model, other] = [await mockModel(guarded), await mockModel(guarded)];
    const { root, window } = await editor.start(
      { "test_cases.json": suiteOf(1), ".env": `LLM_BASE_URL=${model.url}` },
      "test_cases.json",
    );
    await window.lens("Run").click();
    await window.message("Who?").waitFor();
    expect(await window.message("Who?").getByRole("link", { name: "Fix" }).count()).toBe(0);
    await window.screenshots("error");
    await window.answer("Who?", "Set API Key");
    await window.type("API key for", "typed-secret");
    await window.lens(/Passed · /).waitFor();

    writeFiles(root, { ".env": `LLM_BASE_URL=${other.url}` });
    await window.lens("Run").click();
    await window.message("Who?").waitFor();
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
    const written = readdirSync(root, { recursive: true, withFileTypes: true }).filter((file) => file.isFile());
    expect(written.filter((file) => readFileSync(join(file.parentPath, file.name)).includes("typed-secret"))).toEqual(
      [],
    );
  });

  test("a large run asks first, can be cancelled, and resumes from the tree without buying anything twice", async () => {
    let hangs = true;
    const model = await mockModel(({ prompt }) => (hangs && prompt === "Say 200" ? undefined : "yes"));
    const { root, window } = await editor.start(
      { "test_cases.json": suiteOf(201), ".env": model.env },
      "test_cases.json",
    );
    await window.showSideBar();
    await window.lens("Run All").click();
    await window.message("Make 201 calls?").waitFor();
    await window.screenshots("confirm");
    expect(model.requests).toEqual([]);
    await window.answer("Make 201 calls?", "Run");
    await eventually(() => window.statusBar.innerText()).toContain("200 of 201");
    await window.message("200 of 201").waitFor();
    await window.screenshots("progress");
    await window.answer("200 of 201", "Cancel");

    hangs = false;
    await eventually(() => window.treeText()).toContain("[debug-pause] test_cases.json: 200 of 201 · shop-model");
    await window.screenshots("unfinished");
    await window.page.locator(".monaco-list-row", { hasText: "200 of 201 · shop-model" }).hover();
    await window.page.locator('.monaco-list-row a[aria-label="Resume"]').click();
    await window.lens("201 of 201 passed").waitFor();
    await eventually(() => window.treeText()).not.toContain("debug-pause");
    expect([model.requests.length, storedRows(root).length]).toEqual([202, 201]);

    await window.page.locator(".editor-instance .view-line").first().click();
    await window.command("EvalLens: Run, Reusing Stored Replies");
    await window
      .lens(/Passed · .*stored reply/)
      .first()
      .waitFor();
    expect(model.requests).toHaveLength(202);
  });

  test("a run that its budget stops is resumed only under a new one", async () => {
    const model = await mockModel(() => "yes");
    const env = `${model.env}\nEVALLENS_PRICES={"shop-model":{"input":0,"output":1000}}\n`;
    const { window } = await editor.start(
      { "test_cases.json": suiteOf(3, { max_tokens: 5 }), ".env": env },
      "test_cases.json",
    );
    await window.lens("Run All").waitFor();
    await window.command("EvalLens: Run with Options…");
    await window.quickPickRow("Set a budget…").waitFor();
    await window.quickInput.press("Enter");
    await window.page.getByPlaceholder("Nothing was ticked").waitFor();
    await window.pick("Set a budget…");
    await window.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await window.type("The most to spend, in US dollars", "0.006");
    await window.answer("Stopped within the budget", "Resume with Another Budget");
    expect(model.requests).toHaveLength(1);
    await window.page.getByText("Spent so far").first().waitFor();
    await window.screenshots("resume-budget");
    await window.type("on the 2 cases left, in US dollars. Spent so far: $0.0050", "0.011");
    await window.lens("3 of 3 passed").waitFor();
    expect(model.requests).toHaveLength(3);
  });

  test("the last case of a long file has its lens, and the tree shows the file in parts", async () => {
    const model = await mockModel(() => "yes");
    const { window } = await editor.start({ "test_cases.json": suiteOf(1000), ".env": model.env }, "test_cases.json");
    await window.lens("Run All").waitFor();
    await window.replace("Say 999", "Say the last");
    const lastLens = window.page
      .locator(".codelens-decoration[monaco-visible-content-widget] a")
      .filter({ hasText: /^\s*Run\s*$/ })
      .last();
    await lastLens.click();
    await eventually(() => model.requests.map(({ prompt }) => prompt)).toEqual(["Say the last"]);
    await window.showSideBar();
    await window.treeRow("test_cases.json").locator(".monaco-tl-twistie").click();
    await eventually(() => window.treeText()).toContain("Cases 801 to 1,000: 1 passed, 199 not run");
  });

  test("the gate catches the regression in the samples' second bot, by the rule in the settings", async () => {
    const root = copySamples(editor.folder({}));
    const window = await editor.open(root, join(root, "test_cases.json"));
    await window.lens("Run All").click();
    await window.lens("7 of 8 passed").waitFor();
    await compareWithSecondBot(window);
    await window.panel.getByText("2 broken, 0 fixed").waitFor();
    await window.screenshots("gate");

    writeFiles(root, { ".vscode/settings.json": { "evallens.maxDrop": 0.9 } });
    await window.panel.getByText("may drop by more than 0.9").waitFor();
  });

  test.skipIf(!HAS_DATA)("a benchmark is downloaded, run on two models, and followed to one wrong answer", async () => {
    const { root, window } = await editor.start({});
    await window.showSideBar();
    await window.treeAction("MMLU", "Download Benchmark");
    await window.answer("Downloaded 57 subjects of mmlu. Licence: MIT", "OK");
    await eventually(() => window.treeText()).toContain("MMLU: 14,042 questions");
    await window.treeRow("MMLU").click();
    await window.treeAction("abstract_algebra", "Run Benchmark");
    for (const name of ["ollama/always-a", "ollama/always-b"]) await window.pick(name);
    await window.screenshots("benchmark-models");
    await window.page.getByRole("button", { name: "OK", exact: true }).click();
    await eventually(() => storedRows(root).length).toBe(200);

    await window.treeAction("MMLU", "Show Leaderboard");
    await window.panel.getByTitle("Show the cases of ollama/always-a").click();
    await window.panel
      .locator(".case-row", { hasText: "Find the degree for the given field extension" })
      .first()
      .click();
    const shown = window.panel.getByRole("region", { name: "Case" });
    await eventually(() => shown.innerText()).toMatch(/Failed.*The answer is A/s);
    await window.screenshots("benchmark");
  });

  test("Run All Test Files runs the sound files, and names those that cannot run", async () => {
    const model = await mockModel(() => "yes");
    const { root, window } = await editor.start(
      {
        "good.eval.json": suiteOf(2),
        "broken.eval.json": '{ "test_cases": [',
        "keyless.eval.json": suiteOf(1, { models: ["openai/gpt-4o-mini"] }),
        ".env": model.env,
      },
      "good.eval.json",
    );
    await window.lens("Run All").waitFor();
    await window.command("EvalLens: Run All Test Files");
    await window.message("2 test files could not be run: broken.eval.json, keyless.eval.json.").waitFor();
    await window.lens("2 of 2 passed").waitFor();
    expect(storedRows(root).map(({ benchmark }) => benchmark)).toEqual(["good.eval.json", "good.eval.json"]);
  });

  test("each folder of a multi-root workspace, and a file outside them, has its own settings and results", async () => {
    const [first, second] = [await mockModel(() => "yes"), await mockModel(() => "no")];
    const settings = { ".vscode/settings.json": { "evallens.resultsDir": "runs", "evallens.temperature": 0.25 } };
    const api = editor.folder({ "test_cases.json": suiteOf(1), ".env": first.env }, "api");
    const web = editor.folder({ "test_cases.json": suiteOf(2), ".env": second.env, ...settings }, "web");
    const other = editor.folder({}, "other");
    const loose = editor.folder(
      {
        "mine.json": suiteOf(1),
        ".env": first.env,
        "both.code-workspace": { folders: [{ path: other }, { path: api }, { path: web }] },
      },
      "loose",
    );
    const window = await editor.open(join(loose, "both.code-workspace"), join(loose, "mine.json"));
    await window.lens("Run").waitFor();
    await window.command("EvalLens: Run All Test Files");
    await window.showSideBar();
    await eventually(() => window.treeText()).toMatch(
      /api\n.*1 of 1 passed\n.*\n.*web\n.*0 of 2 passed\n.*\n.*\n.*loose\n.*mine.json: 1 of 1 passed/,
    );
    await window.screenshots("multi-root");
    expect([...first.requests, ...second.requests].map(({ body }) => body.temperature)).toEqual([
      undefined,
      undefined,
      0.25,
      0.25,
    ]);
    expect([
      storedRows(api).length,
      storedRows(loose).length,
      existsSync(join(web, "runs")),
      existsSync(join(web, "results")),
    ]).toEqual([1, 1, true, false]);
    await window.lens(/Passed · /).click();
    const { panel } = window;
    await panel.getByText("Case 0").first().waitFor();

    await window.command("View: Close All Editors");
    await window.command("EvalLens: Show Failures");
    await window.pick("web");
    const cases = () => panel.locator(".case-title strong").allTextContents();
    await eventually(async () => (await cases()).sort()).toEqual(["Case 0", "Case 1"]);
    await panel.getByRole("combobox", { name: "Folder" }).selectOption("other");
    await panel.getByText("No results yet").waitFor();
    // As if from a terminal: the panel is told nothing.
    storeRun(other, [failed("elsewhere")]);
    await eventually(cases).toEqual(["elsewhere"]);
  });
});

describe.skipIf(!HAS_EDITOR)("an editor that was started with a secret", () => {
  const editor = sharedEditor({ env: { SHOP_TOKEN: "from-the-shell" } });

  test("a secret from the shell goes to a host that a file names only with consent", async () => {
    const model = await mockModel(() => "yes");
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the file's own syntax for a variable
    const target = { model: "m", base_url: model.url, headers: { "x-token": "${SHOP_TOKEN}" } };
    const { window } = await editor.start({ "test_cases.json": suiteOf(1, { models: [target] }) }, "test_cases.json");
    await window.lens("Run").click();
    await window.answer("Send your SHOP_TOKEN to 127.0.0.1", "Cancel");
    expect(model.requests).toEqual([]);
    await window.lens("Run").click();
    await window.answer("Send your SHOP_TOKEN to 127.0.0.1", "Allow This Host");
    await window.lens(/Passed · /).waitFor();
    expect(model.requests.map(({ headers }) => headers["x-token"])).toEqual(["from-the-shell"]);
  });
});

describe.skipIf(!HAS_EDITOR)("an untrusted workspace", () => {
  const editor = sharedEditor({ restricted: true });

  test("can be browsed, and runs nothing", async () => {
    const model = await mockModel(() => "yes");
    const script = 'require("fs").writeFileSync(__dirname + "/ran.txt", ""); module.exports = () => "Hi";';
    const config =
      "prompts: [file://prompt.js]\nproviders: [openai:gpt-4o-mini]\ntests: [{ assert: [{ type: contains, value: x }] }]\n";
    const env = `${model.env}OPENAI_BASE_URL=${model.url}\n`;
    const root = editor.folder({
      "test_cases.json": suiteOf(1),
      "promptfooconfig.yaml": config,
      "prompt.js": script,
      ".env": env,
    });
    expect((await runCli(root, ["run", "test_cases.json"])).code).toBe(0);
    const window = await editor.open(root, join(root, "promptfooconfig.yaml"));
    await window.showSideBar();
    await eventually(() => window.treeText()).toContain("[pass] test_cases.json: 1 of 1 passed");

    const attempts = [
      () => window.lens("Run").click(),
      () => window.lens("Preview Request").click(),
      ...["Run All Test Files", "Select Model…", "Run Benchmark…", "Which Is Better?"].map(
        (title) => () => window.command(`EvalLens: ${title}`),
      ),
      () => window.treeAction("MMLU", "Download Benchmark"),
    ];
    for (const attempt of attempts) {
      await attempt();
      const refusal = window.message("runs nothing in a workspace that you have not trusted");
      await refusal.hover();
      await refusal.getByRole("button", { name: /^Clear Notification/ }).click();
      await refusal.waitFor({ state: "detached" });
    }
    await window.treeAction("Case 0", "Show Failures");
    await window.panel.locator(".detail").getByText("Say 0").first().waitFor();
    expect(await window.panel.getByRole("button", { name: "Run Again" }).isDisabled()).toBe(true);
    expect([model.requests.length, existsSync(join(root, "ran.txt"))]).toEqual([1, false]);
  });
});
