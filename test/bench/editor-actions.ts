import type { Locator } from "playwright-core";
import { stringify } from "yaml";
import type { EditorWindow } from "../support/editor-window.js";
import { apiError, startMockServer } from "../support/mock-server.js";
import { times } from "../support/random.js";
import { runCli } from "../support/run-cli.js";
import { writeFiles } from "../support/write-files.js";
import { observed, order, type Rig, until } from "./editor-rig.js";
import type { Figure } from "./figure.js";

export const SIZES = {
  small: { cases: 10, replyWords: 20, files: 2, models: 2 },
  large: { cases: 1000, replyWords: 1000, files: 150, models: 60 },
};

/** Timed from the command, or the click, until it has ended and `shows` is on screen. Pickers are answered at once. */
interface Action {
  before?(window: EditorWindow): Promise<unknown>;
  /** With its arguments, as `order` takes them. */
  command?: string;
  click?(window: EditorWindow): Promise<unknown>;
  /** The entries to pick, or the buttons to press, in turn. */
  picks?: (string | RegExp)[];
  shows?(window: EditorWindow): Locator;
}

const inPanel = (text: string | RegExp) => (window: EditorWindow) => window.panel.getByText(text).first();
const onFile = (name: string) => `evallens.${name} a.eval.yaml`;

/** In the order of a session, so the first three find nothing read yet. */
const ACTIONS: Record<string, Action> = {
  "Open a prompt file, to its lens": { command: "vscode.open prompt.md", shows: (w) => w.lens(/Run .* in a.eval/) },
  "Open a test file, to its results": { command: "vscode.open a.eval.yaml", shows: (w) => w.lens(/of .* passed$/) },
  "List the tree, with results": {
    command: "evallens.tests.focus",
    shows: (w) => w.treeRow("0.eval.json").getByText(/passed/),
  },
  "Expand a file": {
    click: (w) => w.treeRow("a.eval.yaml").locator(".monaco-tl-twistie").click(),
    shows: (w) => w.treeRow(/^Cases? [01]\b/),
  },
  Completion: { command: "vscode.executeCompletionItemProvider a.eval.yaml 7:7" },
  "Hover on a failure": { command: "vscode.executeHoverProvider a.eval.yaml 9:20" },
  "A typo, to its underline": {
    click: (w) => w.replace("rubric", "rubrik"),
    shows: (w) => w.page.locator(".squiggly-error").first(),
  },
  "Run Changed, one case": {
    before: (w) => w.replace("rubrik: Adds", "rubric: Sums").then(() => w.lens("Run Changed (1)").waitFor()),
    command: onFile("runChanged"),
  },
  "Run Case": { command: onFile("runCase") },
  "Preview Request": { command: onFile("previewRequest"), shows: (w) => w.code("POST") },
  "Run Again": { command: "evallens.runAgain" },
  "Run Failed, a tenth of the cases": { command: onFile("runFailed") },
  "Resume, a tenth of the cases": { command: "evallens.resume", picks: ["a.eval.yaml"] },
  "Run Test File": { command: onFile("run") },
  "Set as Baseline": { command: onFile("setBaseline"), picks: ["good"] },
  "Run, Reusing Stored Replies": { command: onFile("runReusing") },
  "Compare Runs": { command: onFile("showCompare"), shows: inPanel(/^Gate /) },
  "Show Failures": { command: onFile("showFailures"), shows: inPanel("Failed: contains") },
  "Review the Judge": { command: onFile("showReview"), shows: inPanel("It does.") },
  "Show Leaderboard": {
    command: onFile("showLeaderboard"),
    shows: (w) => w.panel.getByTitle(/^Show the cases/).first(),
  },
  "Show Reports": { command: onFile("showReports"), shows: inPanel("Pass rate by run") },
  "Export a run as HTML": {
    click: (w) => w.panel.getByRole("button", { name: "Export" }).first().click(),
    picks: ["OK", "HTML", "OK"],
    shows: (w) => w.message("Exported to"),
  },
  "Which Is Better?": { command: onFile("race"), picks: ["good", "poor", "Ask Again", "Close"] },
  "Select Model": { command: "evallens.selectModel", picks: ["poor"], shows: (w) => w.lens(/^poor \(picked/) },
  "Use Each Test File's Own Models": { command: "evallens.clearModel", shows: (w) => w.lens(/^good · /) },
  "Run with Options, reusing": { command: onFile("runWithOptions"), picks: ["Reuse stored replies", "OK"] },
  "Run All Test Files": { command: "evallens.runEverything" },
  "Refresh, to a file's lenses": { command: "evallens.refresh; vscode.executeCodeLensProvider a.eval.yaml" },
  Cancel: {
    async before(w) {
      await w.replace("order 0?", "order NEVER?");
      await w.lens("Run").first().click();
      await w.lens("Cancel").first().waitFor();
    },
    command: "evallens.cancel",
  },
  "Run Benchmark": { command: "evallens.runBenchmark", picks: ["Quiz", "good", "OK"] },
  "Use as Test Cases": {
    command: "evallens.useAsTestCases rows.csv",
    // The preview opens beside the panel.
    shows: (w) =>
      w.page
        .frameLocator("iframe.webview:visible")
        .last()
        .frameLocator("#active-frame")
        .getByText(/^1–5 of/),
  },
  "Import Cases from a Log": {
    command: "evallens.importLog log.jsonl",
    picks: ["Up to 100 cases"],
    shows: (w) => w.message("Wrote"),
  },
  "Generate Cases": { command: onFile("generateCases"), picks: ["30 cases"], shows: (w) => w.message("Added 30") },
  "Prune Old Runs": { command: "evallens.prune", picks: ["Remove"], shows: (w) => w.message("Removed") },
  "Select Rater": {
    command: "evallens.selectRater",
    picks: ["good"],
    shows: (w) => w.page.locator(".statusbar").getByText("Rater: good"),
  },
  "List Test Explorer": {
    command: "workbench.view.testing.focus",
    shows: (w) => w.page.locator(".test-explorer .monaco-list-row").first(),
  },
  "Create a Starter Test File": { command: "evallens.init", shows: (w) => w.lens("bot.ts#answer") },
};

export async function measureActions(rig: Rig): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [size, shape] of Object.entries(SIZES)) {
    const root = rig.editor.newFolder("bench");
    const server = await fill(root, shape);
    const opened = Date.now();
    const window = await rig.editor.open(root, { companion: rig.probe });
    await until(() => observed(rig, "started", opened).length > 0 && isQuiet(rig, 2000));
    const blocks: Figure[] = [];
    for (const [name, action] of Object.entries(ACTIONS)) {
      const since = Date.now();
      server.requests.length = 0;
      figures.push({ name: `${name}, ${size}`, value: await time(rig, window, action), unit: "ms" });
      // What it sets off in the background must not be charged to the next action.
      await until(() => isQuiet(rig, 300));
      const buys = /^(Run (?!.*[Rr]eusing)|Resume|Which|Generate)/.test(name);
      if (buys && server.requests.length === 0) throw new Error(`"${name}" made no call, so its time means nothing.`);
      const value = Math.max(0, ...observed(rig, "busy", since));
      blocks.push({ name: `The most processor time in one block, ${size} (${name})`, value, unit: "ms" });
    }
    figures.push(blocks.reduce((worst, block) => (block.value > worst.value ? block : worst)));
    await server.close();
  }
  return figures;
}

const isQuiet = (rig: Rig, ms: number) =>
  (["blocked", "started"] as const).every((kind) => observed(rig, kind, Date.now() - ms).length === 0);

async function time(rig: Rig, window: EditorWindow, { before, command, click, picks = [], shows }: Action) {
  await before?.(window);
  await click?.(window);
  const began = Date.now();
  if (command) order(rig, command);
  const buttons = window.page.locator(".monaco-dialog-box, .quick-input-widget:visible").getByRole("button");
  const press = async (target: Locator) => (await target.isVisible()) && target.click({ force: true }).then(() => true);
  const left = [...picks];
  await until(async () => {
    const [next] = left;
    await press(window.page.locator(".monaco-dialog-box .monaco-button", { hasText: /^Run$/ }));
    await press(window.quickPickRow(/^All [\d,]+ questions$/));
    if (next === undefined) {
      return (!command || observed(rig, "obeyed", began).length > 0) && (!shows || shows(window).isVisible());
    }
    if ((await press(window.quickPickRow(next))) || (await press(buttons.filter({ hasText: next })))) left.shift();
    return false;
  }, 30_000).catch(async (cause) => {
    await window.screenshots("bench");
    throw new Error(`${command ?? click} did not end; still to pick: ${left.join(", ")}`, { cause });
  });
  return Date.now() - began;
}

/** Judged cases with long replies, a tenth failing; many more files, run twice; many runs; and one run to resume. */
export async function fill(root: string, { cases, replyWords, files, models }: (typeof SIZES)["small"]) {
  const reply = `${Array.from({ length: replyWords }, (_, at) => `word${(at * 7919) % 1013}`).join(" ")}. It is 42.`;
  let [down, written] = [true, 0];
  const server = await startMockServer(({ method, body: { model }, prompt }) => {
    // All that is kept of the requests is that there was one.
    server.requests.length = 1;
    if (method === "GET") return { json: { data: [{ id: "good" }, { id: "poor" }] } };
    if (/Write \d+ new case/.test(prompt))
      return JSON.stringify(times(20, () => ({ prompt: `Add up order ${cases + written++}`, expected: "42" })));
    // After the writer, who is shown this case too.
    if (prompt.includes("NEVER")) return undefined;
    if (down && model === "flaky" && /5\?/.test(prompt)) return apiError(500, { message: "Down" });
    return model === "judge" ? '{"pass": true, "reason": "It does."}' : model === "poor" ? "No idea." : reply;
  });
  const suite = (length: number, criteria = {}) => ({
    defaults: { system_prompt: length === cases ? "file://prompt.md" : "Be brief." },
    test_cases: Array.from({ length }, (_, at) => ({
      name: `Case ${at}`,
      prompt: `What is the total of order ${at}?`,
      criteria: { max_length: 20_000, ...criteria, contains: at % 10 === 0 ? "It is 41" : "42" },
    })),
  });
  const many = Array.from({ length: files }, (_, at) => `teams/${at % 12}/${at}.eval.${at % 2 ? "yaml" : "json"}`);
  writeFiles(root, {
    ".env": `LLM_BASE_URL=${server.url}\nLLM_MODEL=good\nDEFAULT_RATER_MODEL=judge\nMAX_RETRIES=0\n`,
    "quiz/benchmark.json": { name: "Quiz" },
    "quiz/data/all.jsonl": Array.from({ length: cases }, (_, at) =>
      JSON.stringify({ question: `${at}?`, choices: ["41", "42"], answer: "B" }),
    ).join("\n"),
    "rows.csv": `question,answer\n${times(cases, (at) => `What is ${at} + 1?,${at + 1}\n`).join("")}`,
    "log.jsonl": times(cases * 10, (at) =>
      JSON.stringify({
        messages: [`Order ${at}?`, reply].map((content, n) => ({ role: n ? "assistant" : "user", content })),
      }),
    ).join("\n"),
    "prompt.md": "Add the order up.",
    "a.eval.yaml": stringify(suite(cases, { rubric: "Adds the order up" })),
    ...Object.fromEntries(many.map((name) => [name, JSON.stringify(suite(12), null, 2)])),
  });
  const manyModels = Array.from({ length: models }, (_, at) => `--model m${at}`).join(" ");
  const runs = [`a.eval.yaml --limit 5 ${manyModels}`, "a.eval.yaml --model flaky", `a.eval.yaml ${many.join(" ")}`];
  for (const args of [...runs, many.join(" ")]) {
    const { code, stderr } = await runCli(root, ["run", ...args.split(" ")]);
    if (code === 2) throw new Error(stderr);
  }
  down = false;
  return server;
}
