import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, mockModel, sharedEditor } from "../support/editor-journey.js";
import type { EditorWindow } from "../support/editor-window.js";
import { apiError } from "../support/mock-server.js";
import { PROJECT } from "../support/paths.js";
import { runCli, startCli } from "../support/run-cli.js";
import { resultFiles } from "../support/stored-results.js";
import { fillWorkspace } from "../unit/viewer/made-workspace.js";

describe.skipIf(!HAS_EDITOR)("the panel in VS Code", () => {
  const editor = sharedEditor();
  const tab = ({ panel }: EditorWindow, name: string) => panel.getByRole("tab", { name }).click();
  const cases = ({ panel }: EditorWindow) => panel.locator(".case-title strong").allTextContents();

  it("catches the sample bot's regression in Compare, and is still there after a reload", async () => {
    const root = editor.folder({});
    cpSync(join(PROJECT, "samples"), root, { recursive: true, filter: (path) => !path.endsWith("results") });
    // A window that is opened on a file does not bring its other editors back.
    const window = await editor.open(root);
    await window.openFile("test_cases.json");
    const { panel } = window;
    await window.lens(/Run All/).click();
    await panel.getByText("Refund, in other words").waitFor();
    await tab(window, "Compare");
    await panel.getByRole("button", { name: "Set as Baseline" }).click();
    await window.message("Saved test_cases.json.baseline.json").waitFor();

    await window.command("Notifications: Clear All Notifications");

    await window.replace("./bot.ts", "./bot-v2.ts");
    await window.page.keyboard.press("Control+s");
    await window.lens("bot-v2.ts#answer").waitFor();
    await window.command("EvalLens: Run Test File");
    await panel.getByText("Gate failed").waitFor();
    await panel.getByText("2 broken, 0 fixed").waitFor();
    await eventually(() => cases(window)).toHaveLength(2);
    await window.command("Notifications: Clear All Notifications");
    await window.screenshots("panel-compare");
    await panel.locator(".case-row").first().click();
    const removed = await panel.locator("del").first().innerText();

    await window.code("Support bot").click();
    await Promise.all([window.page.waitForEvent("load"), window.command("Developer: Reload Window")]);
    expect(await panel.locator("del").first().innerText()).toBe(removed);
  });

  it("fills in during a run, goes to a failing case, runs it again, and takes labels for its judge", async () => {
    let release = () => {};
    const held = new Promise<void>((resolve) => {
      release = resolve;
    });
    let mended = false;
    const model = await mockModel(async ({ body, prompt }) => {
      if (body.model === "judge")
        return JSON.stringify({ reason: "Judged by its tone.", pass: !prompt.includes("Go away") });
      if (prompt === "Slow?") await held;
      return prompt === "Refund?" && !mended ? "Go away. <b>Now</b>" : "Gladly.";
    });
    const test_cases = ["Hello", "Slow", "Refund"].map((name) => ({
      name,
      prompt: `${name}?`,
      criteria: { rubric: "Polite." },
    }));
    const files = { ".env": `${model.env}DEFAULT_RATER_MODEL=judge\n`, "tone.eval.json": { test_cases } };
    const { root, window } = await editor.start(files, "tone.eval.json");
    const { panel, page } = window;
    await window.lens(/Run All/).click();
    await panel.getByText("1 of 2 passed · 1 to go").waitFor();
    await panel.getByText("Go away. <b>Now</b>").waitFor();
    await window.screenshots("panel-live");
    release();
    await panel.locator(".live").waitFor({ state: "detached" });

    await tab(window, "Review");
    await panel.getByText("Polite.").waitFor();
    await page.keyboard.press("a");
    await panel.getByRole("status").filter({ hasText: "2 of 3" }).waitFor();
    await page.keyboard.press("d");
    await panel.locator(".card", { hasText: "False passes" }).getByText("1 of 1").waitFor();
    expect(JSON.parse(readFileSync(join(root, "tone.eval.json.labels.json"), "utf8")).labels).toHaveLength(2);
    await window.screenshots("panel-review");

    await tab(window, "Failures");
    await panel.getByText("Refund?").click();
    await panel.getByRole("button", { name: "Go to Case" }).click();
    const line = readFileSync(join(root, "tone.eval.json"), "utf8")
      .split("\n")
      .findIndex((text) => text.includes("Refund"));
    await page.locator(".statusbar-item", { hasText: new RegExp(`Ln (${line}|${line + 1}),`) }).waitFor();
    mended = true;
    await panel.getByRole("button", { name: "Run Again" }).click();
    await panel.locator(".detail").getByText("Gladly.").waitFor();
    await tab(window, "Review");
    await panel.getByText("2 labels, weighted").waitFor();
  });

  it("follows a terminal's runs on the leaderboard as they go, end, are killed and are deleted", async () => {
    let gate = Promise.resolve();
    const model = await mockModel(async ({ prompt }) => (prompt === "Slow?" ? gate.then(() => "Yes") : "Yes"));
    const test_cases = ["Quick?", "Slow?"].map((prompt) => ({ prompt, expected: "Yes" }));
    const { root, window } = await editor.start({ ".env": model.env, "a.eval.json": { test_cases } }, "a.eval.json");
    const { panel } = window;
    const ranked = () => panel.locator(".ranking tbody tr").count();
    const start = (name: string) => startCli(root, ["run", "a.eval.json", "--model", name]);
    await start("first").done;
    await window.lens(/Run All/).waitFor();
    await window.command("EvalLens: Show Leaderboard");
    await eventually(ranked).toBe(1);

    let release = () => {};
    gate = new Promise((resolve) => {
      release = resolve;
    });
    const [kept, killed] = [start("kept"), start("killed")];
    await eventually(() => panel.getByText("1 of 1 passed · 1 to go").count()).toBe(2);
    killed.child.kill("SIGKILL");
    await panel.getByText("Under way: kept.").waitFor();
    release();
    await kept.done;
    await eventually(ranked).toBe(2);
    await panel.locator(".live").waitFor({ state: "detached" });

    rmSync(resultFiles(root, "*/kept*.jsonl")[0] ?? "");
    await eventually(ranked).toBe(1);
    rmSync(join(root, "results"), { recursive: true });
    await eventually(ranked).toBe(0);
    await start("again").done;
    await eventually(ranked).toBe(1);
  });

  it("runs a case again with the rater that its run had", async () => {
    const model = await mockModel(({ body }) =>
      body.model === "shop-model" ? "Go away." : JSON.stringify({ reason: "Rude.", pass: false }),
    );
    const test_cases = [{ name: "Refund", prompt: "Refund?", criteria: { rubric: "Polite." } }];
    const root = editor.folder({ ".env": `${model.env}DEFAULT_RATER_MODEL=usual\n`, "a.eval.json": { test_cases } });
    await runCli(root, ["run", "a.eval.json", "--rater", "strict"]);
    const window = await editor.open(root, join(root, "a.eval.json"));
    await window.lens(/Run All/).waitFor();
    await window.command("EvalLens: Show Reports");
    await window.panel.locator(".run .link").click();
    await window.panel.getByText("Refund?").click();
    await window.panel.getByRole("button", { name: "Run Again" }).click();
    await window.panel.getByRole("tab", { name: "Failures", selected: true }).waitFor();
    await eventually(() => model.requests.map(({ body }) => body.model)).toEqual([
      "shop-model",
      "strict",
      "shop-model",
      "strict",
    ]);
  });

  it("says why a run ended that has no result to show", async () => {
    const model = await mockModel(() => apiError(401, { message: "Incorrect API key." }));
    const files = {
      ".env": model.env,
      "a.eval.json": { test_cases: [{ prompt: "Hi", criteria: { contains: "Hello" } }] },
    };
    const { window } = await editor.start(files, "a.eval.json");
    await window.lens(/Run All/).click();
    await window.panel.getByText(/cut short.*key/is).waitFor();
    await window.screenshots("panel-refused");
  });

  it("goes from the leaderboard to one failing answer, and opens, exports and deletes a report", async () => {
    const shop = editor.folder({});
    fillWorkspace(shop);
    const window = await editor.open(shop);
    const { panel, page } = window;
    await window.command("EvalLens: Show Leaderboard");
    await panel.getByRole("combobox", { name: "Suite" }).selectOption("quiz");
    await panel.locator(".heat-map").waitFor();
    await window.screenshots("panel-leaderboard");
    await panel.getByRole("button", { name: /^small, nutrition/ }).click();
    await panel.getByRole("button", { name: "Not passed 28" }).click();
    await panel.locator(".case-row", { hasText: "Failed" }).first().click();
    await panel.locator(".detail").getByText("Chose C, and the key is B").waitFor();
    await window.screenshots("panel-answer");

    await tab(window, "Reports");
    await panel.getByRole("combobox", { name: "Suite" }).selectOption("support.eval.json");
    await panel.getByText("Pass rate by run").waitFor();
    await window.screenshots("panel-reports");
    await panel.getByRole("button", { name: "Export" }).first().click();
    await window.pick("HTML");
    await eventually(() => window.quickInput.inputValue()).toMatch(/\.html$/);
    await window.quickInput.fill(join(shop, "lb.csv"));
    await page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await window.message("Exported to lb.csv, as CSV.").waitFor();
    expect(readFileSync(join(shop, "lb.csv"), "utf8")).toMatch(/^.question_id,.*whenever you like/s);

    const oldest = resultFiles(shop, "support*/*.jsonl")[0] ?? "";
    await panel.getByRole("button", { name: "Delete" }).last().click();
    // A remote machine has no trash.
    await window.answer(/Delete this run for good\?.*cut short · .*20\d\d/s, "Delete");
    await panel.getByRole("heading", { name: "3 runs" }).waitFor();
    expect(existsSync(oldest)).toBe(false);

    await window.command("Notifications: Clear All Notifications");
    await panel.getByRole("button", { name: "Open Report" }).first().click();
    await page.locator(".tab.active", { hasText: "Report: tiny" }).waitFor();
    await eventually(() =>
      panel
        .getByText("Late parcel")
        .count()
        .catch(() => 0),
    ).toBe(1);
    await panel.getByText("Late parcel").click();
    await window.screenshots("panel-report");
  });
});
