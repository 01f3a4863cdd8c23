import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { jsonl } from "../support/benchmark-files.js";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, listing, mockModel, sharedEditor, storedRows, suiteOf } from "../support/editor-journey.js";
import { apiError, type MockHandler, type MockRequest } from "../support/mock-server.js";
import { publishedPrices } from "../support/published-prices.js";
import { resultFiles } from "../support/stored-results.js";
import { writeFiles } from "../support/temp-folder.js";

/** A server that lists these models. */
const serving = (names: string[], handler: MockHandler) =>
  mockModel((request, response) => (request.method === "GET" ? listing(...names) : handler(request, response)));

const calls = ({ requests }: { requests: MockRequest[] }) => requests.filter(({ method }) => method === "POST");

describe.skipIf(!HAS_EDITOR)("picks, keys and races", () => {
  const editor = sharedEditor();

  test("a rater that does not exist is replaced without buying the reply again, and the pick shows until cleared", async () => {
    const model = await serving(["strict"], ({ body }) => {
      if (body.model === "shop-model") return "Gladly.";
      if (body.model === "strict") return '{"pass": true, "reason": "It is polite."}';
      return apiError(404, { code: "model_not_found", message: "No such model" });
    });
    const suite = { rater: "gone", test_cases: [{ name: "Polite", prompt: "Help?", criteria: { rubric: "Polite" } }] };
    const { window } = await editor.start({ "test_cases.json": suite, ".env": model.env }, "test_cases.json");
    await window.lens("Run All").click();
    await window.answer("gone", "Select Rater");
    await window.pick("strict");
    await window.lens("1 of 1 passed").waitFor();
    expect(calls(model).map(({ body }) => body.model)).toEqual(["shop-model", "gone", "strict"]);

    const inStatusBar = window.page.locator(".statusbar-item", { hasText: "Rater: strict" });
    await inStatusBar.waitFor();
    await window.screenshots("rater");
    await window.lens("Rater: strict (picked)").click();
    await window.pick("Use the configured rater");
    await inStatusBar.waitFor({ state: "hidden" });
    await window.lens(/Rater/).waitFor({ state: "hidden" });
    await window.command("EvalLens: Select Rater…");
    await window.pick("strict");
    await inStatusBar.waitFor();
  });

  test("a key picks the defaults, a rater without credit is found early, and prices and shutdown dates show", async () => {
    const prices = await publishedPrices();
    const model = await mockModel(({ path, body }) => {
      if (path === "/prices") return { json: prices };
      if (path.endsWith("/models")) return { json: { data: [{ id: "old", shutdown_date: "2099-01-14" }] } };
      if (body.model === "old") return '{"pass": true, "reason": "It is polite."}';
      return body.model?.endsWith("120b") ? apiError(429, { code: "insufficient_quota", message: "No credit" }) : "yes";
    });
    const { window } = await editor.start(
      {
        "test_cases.json": suiteOf(20, { defaults: { criteria: { rubric: "Polite" } } }),
        ".env": `GROQ_BASE_URL=${model.url}\nEVALLENS_PRICE_LIST_URL=${model.origin}/prices`,
      },
      "test_cases.json",
    );
    await window.lens(/^gpt-\S+ \(default\)/).waitFor();
    await window.command("EvalLens: Set API Key…");
    await window.pick("The address in GROQ_BASE_URL");
    await window.type("API key for", "typed-secret");
    const lens = window.lens(/groq\S+ \(default\) · rater groq\S+ \(default\) · about/);
    await eventually(() => lens.getAttribute("title")).toContain("since the editor keeps a key for 127.0.0.1");
    await eventually(() => window.statusBar.innerText()).toMatch(/groq.* \(default\)/);

    await window.lens("Run All").click();
    await window.message("cannot be used").waitFor();
    await window.screenshots("defaults");
    const replies = () => calls(model).filter(({ body }) => body.model?.endsWith("-20b")).length;
    expect(replies()).toBeLessThanOrEqual(5);
    await window.answer("cannot be used", "Select Rater");
    await window.quickPickRow("groq/old").getByText("shuts down on 2099-01-14").waitFor();
    await window.screenshots("shutdown");
    await window.pick("groq/old");
    await window.message("groq/old shuts down on 2099-01-14.").waitFor();
    expect(replies()).toBe(20);

    // The editor shows only a few notifications at a time.
    await window.command("Notifications: Clear All Notifications");
    await window.command("EvalLens: Update Prices");
    await window.message("The price list is now that of").waitFor();
    await window.screenshots("prices");
    await window.command("Notifications: Clear All Notifications");
    await window.command("EvalLens: Forget a Key or a Consent…");
    await window.pick(model.origin);
    await window.message("Forgot the key").waitFor();
    await window.lens("20 of 20 passed").waitFor();
    await eventually(() => window.statusBar.getAttribute("aria-label")).toContain("picked for this suite before");
  });

  test("setting and forgetting a key both say so, and a key that .env overrules says that", async () => {
    const model = await mockModel(() => "yes");
    const { host } = new URL(model.url);
    const files = { "test_cases.json": suiteOf(2), ".env": `LLM_BASE_URL=${model.url}` };
    const { root, window } = await editor.start(files, "test_cases.json");
    const setKey = async () => {
      await window.command("EvalLens: Set API Key…");
      await window.pick("Default endpoint");
      await window.type(`API key for ${host}`, "typed-secret");
    };
    await setKey();
    await window.message(`Saved the key for ${host}.`).waitFor();
    await window.lens("Run").first().click();
    await window.lens(/Passed · /).waitFor();

    await window.command("EvalLens: Forget a Key or a Consent…");
    await window.pick(model.origin);
    await window.message(`Forgot the key for ${host}.`).waitFor();
    await window.lens("Run").last().click();
    await window.lens("2 of 2 passed").waitFor();
    expect(calls(model).map(({ headers }) => headers.authorization)).toEqual(["Bearer typed-secret", undefined]);

    writeFiles(root, { ".env": model.env });
    await setKey();
    await window.message("It is not used while LLM_API_KEY is set in .env.").waitFor();
    await window.screenshots("keys");
  });

  test("when one of two files' cases are stopped, going on buys only what is missing", async () => {
    let refuses = true;
    const model = await mockModel(({ prompt }) =>
      refuses && prompt === "Last" ? apiError(429, { code: "insufficient_quota", message: "No credit" }) : "yes",
    );
    const cases = (...prompts: string[]) => ({
      concurrency: 1,
      test_cases: [
        ...prompts.map((prompt) => ({ prompt, tags: ["t"], expected: "yes" })),
        { prompt: "Untagged", expected: "yes" },
      ],
    });
    const other = await mockModel(() => "yes");
    const { root, window } = await editor.start(
      {
        "a.eval.json": { ...cases("Other"), base_url: other.url },
        "b.eval.json": cases("First", "Last"),
        ".env": `LLM_BASE_URL=${model.url}\nEVALLENS_BUDGET=4\nEVALLENS_PRICES={"gpt-6-luna":{"input":1,"output":1}}`,
      },
      "a.eval.json",
      "filtered",
    );
    await eventually(() => window.gutter()).toHaveLength(2);
    await window.openFile("b.eval.json");
    await eventually(() => window.gutter()).toHaveLength(3);
    const untagged = window.page.locator(".test-explorer .monaco-list-row", { hasText: "Untagged" });
    await window.filterTests("@evallens:t");
    await window.page.locator(".test-explorer .monaco-list-row", { hasText: "Last" }).waitFor();
    await eventually(() => untagged.count()).toBe(0);
    await window.page.locator('.part.sidebar a[aria-label^="Run Tests"]').first().click();
    await window.message("No credit").waitFor();
    const budgets = resultFiles(root, "**/*.run.json").map((path) => JSON.parse(readFileSync(path, "utf8")).settings);
    expect(budgets).toMatchObject([{ budget_usd: 2 }, { budget_usd: 2 }]);

    refuses = false;
    await window.answer("No credit", "Resume");
    await window.lens("2 passed, 1 not run").waitFor();
    expect([...calls(other), ...calls(model)].map(({ prompt }) => prompt)).toEqual(["Other", "First", "Last", "Last"]);
  });

  test("Run Changed asks only the model that was added", async () => {
    const model = await mockModel(() => "yes");
    const files = { "test_cases.json": suiteOf(2, { models: ["old"] }), ".env": model.env };
    const { root, window } = await editor.start(files, "test_cases.json");
    await window.lens("Run All").click();
    await window.lens("2 of 2 passed").first().waitFor();
    writeFiles(root, { "test_cases.json": suiteOf(2, { models: ["old", "new"] }) });
    await window.lens("Run Changed (2)").click();
    await eventually(() => window.lens(/2 of 2 passed · /).count()).toBe(2);
    expect(calls(model).map(({ body }) => body.model)).toEqual(["old", "old", "new", "new"]);
  });

  test("a race of two models names the winner, stops early, and accounts for every reply that it stored", async () => {
    const model = await serving(["good", "poor"], ({ body }) => (body.model === "good" ? "yes" : "no"));
    const files = { "test_cases.json": suiteOf(100), ".env": model.env };
    const { root, window } = await editor.start(files, "test_cases.json");
    await window.lens("Run All").waitFor();
    await window.command("EvalLens: Which Is Better?");
    await window.pick("poor");
    await window.page.getByText("poor Against").waitFor();
    await window.pick("good");
    const said = await window.message("good is better than poor.").innerText();
    await window.screenshots("race");
    const [counted = 0, unused = 0] = [/on (\d+) of 100/, /(\d+) more repl/].map((at) => Number(at.exec(said)?.[1]));
    expect([calls(model).length, storedRows(root).length]).toEqual([2 * counted + unused, 2 * counted + unused]);
    expect(counted).toBeLessThan(50);

    await window.answer("good is better than poor.", "Show the Cases");
    await window.panel.locator(".case-row").first().waitFor();
    await window.showSideBar();
    await eventually(() => window.treeText()).toMatch(
      /test_cases.json: \d+ (passed|failed), \d+ not run on (good|poor)/,
    );
    await window.screenshots("after-race");
  });

  test("two prompts race on the file's model", async () => {
    const model = await mockModel(({ prompt }) => (prompt.startsWith("Kindly") ? "yes" : "no"));
    const prompts = [
      { label: "curt", prompt: "Now: {{prompt}}" },
      { label: "kind", prompt: "Kindly: {{prompt}}" },
    ];
    const files = { "test_cases.json": suiteOf(100, { prompts }), ".env": model.env };
    const { window } = await editor.start(files, "test_cases.json");
    await window.lens("Run All").waitFor();
    await window.command("EvalLens: Which Is Better?");
    await window.pick("curt against kind");
    await window.answer("kind is better than curt.", "Show the Cases");
    await window.panel.locator(".case-row").first().waitFor();
    await window.screenshots("race-prompts");
    expect(calls(model).length).toBeLessThan(100);
  });

  test("two models race on a benchmark, after one that does not exist is replaced", async () => {
    const model = await serving(["right", "wrong", "gone"], ({ body }) =>
      body.model === "gone"
        ? apiError(404, { code: "model_not_found", message: "No such model" })
        : `Answer: ${body.model === "right" ? "B" : "A"}`,
    );
    const questions = Array.from({ length: 150 }, (_, at) => ({
      question: `Q${at}?`,
      choices: ["x", "y"],
      answer: "B",
    }));
    const { window } = await editor.start({
      "quiz/benchmark.json": { name: "Quiz" },
      "quiz/data/all.jsonl": jsonl(...questions),
      ".env": model.env,
    });
    const race = async (rival: string) => {
      await window.pick("right");
      await window.page.getByText("right Against").waitFor();
      await window.pick(rival);
      await window.answer("Make up to 300 calls", "Run");
    };
    await window.showSideBar();
    await window.treeMenu("Quiz", "Which Is Better?");
    await race("gone");
    await window.answer("gone", "Select Model");
    await race("wrong");
    await window.answer("right is better than wrong.", "Show the Cases");
    await window.panel.locator(".case-row").first().waitFor();
    expect(calls(model).length).toBeLessThan(150);
  });
});
