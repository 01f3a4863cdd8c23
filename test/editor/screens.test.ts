import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import type { Result } from "../../src/core/result.js";
import { liveRunOf, streamed } from "../../src/core/run.js";
import { writeHtmlReport, writeLeaderboardHtml } from "../../src/report/html-report.js";
import type { Route } from "../../src/report/viewer-messages.js";
import { loadLeaderboard } from "../../src/workspace/results/leaderboard.js";
import { openWorkspace } from "../../src/workspace/workspace.js";
import { CHROMIUM } from "../support/editor.js";
import { times } from "../support/random.js";
import { faultsOf } from "../support/screen-faults.js";
import { tempFolder, writeFiles } from "../support/temp-folder.js";
import { showDataPage, showPanel, THEME_VARIABLES } from "../support/viewer-pages.js";
import { errored, failed, makeRun, row, storeRun } from "../unit/viewer/made-runs.js";
import { fillWorkspace, judged, QUIZ, RUBRIC, supportRows, writeRubricFile } from "../unit/viewer/made-workspace.js";
import { launchBrowser } from "./viewer-browser.js";

interface Screen {
  /** Brings it up, in an empty folder. */
  open(page: Page, root: string): Promise<unknown>;
  /** Text that it shows once it is whole. */
  shows: string | RegExp;
  /** Tab goes to the control that this selector finds, these keys are pressed, and then this text shows. */
  keys: [control: string, keys: string, shows: string | RegExp][];
  /** With half of a small window, all that these selectors find begins in the first screen. */
  inSight?: string[];
  /** It must not have what this selector finds. */
  lacks?: string;
  /** An exported file, which has none of the editor's colours. */
  inBrowser?: boolean;
}

/** The panel at this place. `then` goes on from there. */
function panel(route: Route, fill: (root: string) => unknown = fillWorkspace, then?: (page: Page) => Promise<unknown>) {
  return async (page: Page, root: string) => {
    fill(root);
    await showPanel(page, root, route);
    await then?.(page);
  };
}

function exported(write: (path: string, root: string) => Promise<unknown>) {
  return async (page: Page, root: string) => {
    await write(join(root, "page.html"), root);
    await page.goto(pathToFileURL(join(root, "page.html")).href);
  };
}

const click = (text: string) => (page: Page) => page.getByText(text).first().click();
const button = (name: string) => `role=button[name=${JSON.stringify(name)}]`;

const REPLY = `It was **$1,577** million, not 2*3*4 <b>.\n\n${"- A line of working\n".repeat(60)}`;

/** A judged case with a long filing before its question, in two runs. */
function fillFiling(root: string) {
  const question = `Context:\n${"Purchases of plant 1,577\n".repeat(800)}\nWhat was capital spending in the year, in millions?`;
  for (const passed of [true, false]) {
    const scores: Result["scores"] = {
      contains: { value: 1, passed: true, marks: [[10, "1,577"]] },
      rubric: { value: Number(passed), passed, reason: "By the filing.", judged: "judge" },
    };
    const fields = { question, expected_answer: "$1577.00", model_answer: `${REPLY}${passed}`, scores };
    storeRun(root, [passed ? row("id_03029", fields) : failed("id_03029", "", fields)]);
  }
}

const FILING_IN_SIGHT = [".boxed:has-text('What was capital') >> text=more characters", "text=$1577.00"];

function openCrowd(page: Page, root: string) {
  const runIds = Array.from({ length: 100 }, (_, at) => {
    const model = `accounts/vendor/models/a-long-name-405b-instruct-finetuned-checkpoint-${at}`;
    const rows = [at % 4 ? row("a", { model }) : failed("a", undefined, { model }), row("b", { model })];
    return storeRun(root, rows, { model }).id;
  });
  return showPanel(page, root, { view: "run", runIds });
}

const TICKETS = times(12, (n) => `ticket-${n}`);
const longName = (at: number) => `accounts/vendor/models/a_long_name_405b_instruct_finetuned_checkpoint_${at}`;

/** Judged cases with long names of classes and fields, on each of so many models. */
function fillModels(root: string, count: number) {
  const [rater, classOf] = [longName(999), (n: number) => `card_payment_not_recognised_by_the_customer_${n % 5}`];
  return times(count, (at) => {
    const model = longName(at);
    const rows = TICKETS.map((id, n) => {
      const passed = (n + at) % 3 > 0;
      const one = judged(id, passed, { model, rater_model: rater }, RUBRIC, rater);
      const verdict = { value: Number(passed), passed };
      const fields = { total: passed, "customer.billing_address.postal_code_with_its_extension": true };
      const classify = { ...verdict, class: { expected: classOf(n), given: classOf(passed ? n : n + 1) } };
      return { ...one, scores: { ...one.scores, classify, expected: { ...verdict, fields } } };
    });
    return storeRun(root, rows, { model, rater, started_at: "2026-03-02T09:00:00.000Z" });
  });
}

const crowded = (route: Route, count: number, then?: (page: Page) => Promise<unknown>) =>
  panel(
    route,
    (root) => {
      if (route.view === "review") writeRubricFile(root, TICKETS);
      fillModels(root, count);
    },
    then,
  );

const mostlyWaiting = () =>
  times(25, (n) =>
    n < 6 ? failed(`q${n}`) : row(`q${n}`, { score: 0, status: "error", error: { kind: "review", message: "Waits." } }),
  );

const SCREENS: Record<string, Screen> = {
  "the leaderboard": {
    open: panel({ view: "leaderboard", benchmark: "quiz" }),
    shows: "The data cannot tell",
    keys: [
      ["button.point", "ArrowRight Enter", "All 240"],
      [button("Leaderboard"), "Enter", "Average score by subject"],
      [".heat-map button", "ArrowDown ArrowRight Enter", "medium, formal_logic"],
      [button("Leaderboard"), "Enter", "Average score by subject"],
      ["button.bar", "ArrowDown Enter", "All 240"],
    ],
  },
  "the leaderboard of 100 models with long names": {
    open: panel({ view: "leaderboard", benchmark: "quiz" }, (root) => {
      for (let at = 0; at < 100; at++) {
        const spent = (n: number) => ({ subject: `subject_${n % 2}`, cost_usd: ((at * 7) % 100) / 1e5 + 1e-6 });
        const rows = times(10, (n) => (n < at % 9 ? failed(`q${n}`, "", spent(n)) : row(`q${n}`, spent(n))));
        storeRun(root, rows, { suite: QUIZ, model: `host/${"a_name_with_no_break_".repeat(3)}${at}` });
      }
    }),
    shows: "The data cannot tell",
    keys: [[button("Show All 100 Models"), "Enter", "Show the First 12"]],
  },
  Reports: {
    open: panel({ view: "reports" }),
    shows: "Cut short: 3 of 6",
    keys: [[button("Compare"), "ArrowDown Enter", "0 broken, 0 fixed"]],
  },
  "Compare, with its gate card": {
    open: panel({ view: "compare" }),
    shows: "Refund window",
    keys: [
      ["role=combobox[name='Candidate']", "ArrowDown", "0 broken, 0 fixed"],
      [button("Ask a Judge"), "Space", "The rater reads each case's two replies"],
    ],
  },
  "Compare, with a new baseline": {
    open: panel({ view: "compare" }, fillWorkspace, click("Set as Baseline")),
    shows: "This run is the baseline",
    keys: [["role=combobox[name='Candidate']", "ArrowDown", "1 broken, 1 fixed"]],
  },
  "Compare, with a word diff": {
    open: panel({ view: "compare" }, fillWorkspace, click("Refund window")),
    shows: "whenever you like",
    keys: [],
  },
  "Compare, asking a judge": {
    open: panel({ view: "compare" }, fillWorkspace, click("Ask a Judge")),
    shows: "The rater reads each case's two replies",
    keys: [[button("Ask a Judge"), "Enter", "1 broken, 1 fixed"]],
  },
  "Failures, with a run under way": {
    async open(page, root) {
      fillWorkspace(root);
      const { post } = await showPanel(page, root, { view: "failures" });
      await page.getByText("Late parcel").waitFor();
      const live = [{ ...liveRunOf(makeRun([])), planned: 40, total: 25, passed: 20, errors: 1 }];
      await post({ type: "changed", folder: "one", stored: false, live });
    },
    shows: "15 to go",
    keys: [["role=tab[selected]", "ArrowRight", "1 broken, 1 fixed"]],
  },
  "a case": {
    open: panel({ view: "failures", caseId: "late" }),
    shows: "find_order",
    keys: [["summary:has-text('Thinking')", "Enter", "look the order up"]],
  },
  "models side by side": {
    open: panel({ view: "failures", suite: QUIZ }, fillWorkspace, click("large")),
    shows: "Results differ",
    keys: [],
  },
  Review: {
    open: panel({ view: "review" }),
    shows: "the policy rules out",
    keys: [["role=button[name=/^Agree/]", "Enter", "Greeting"]],
  },
  "a case with a long filing": {
    open: panel({ view: "failures", caseId: "id_03029" }, fillFiling),
    shows: "It was $1,577 million, not 2*3*4 <b>.",
    inSight: [...FILING_IN_SIGHT, ".answer .status", ".reply strong > mark:text-is('1,577')"],
    keys: [
      [button("Raw"), "Enter", "It was **$1,577** million"],
      [".detail .fold", "Enter", "Show less"],
    ],
  },
  "Compare, with a long filing": {
    open: panel({ view: "compare" }, fillFiling, click("What was capital spending")),
    shows: "It was $1,577 million",
    inSight: [...FILING_IN_SIGHT, ".verdicts .status", ".diff ins"],
    lacks: "text=Accept as Reference",
    keys: [],
  },
  "Review, with a long filing": {
    open: panel({ view: "review" }, fillFiling),
    shows: "By the filing.",
    inSight: [...FILING_IN_SIGHT, ".reply .boxed", ".scores .status"],
    keys: [],
  },
  "the cases of 100 models with long names": {
    open: openCrowd,
    shows: "Passed on 75 of 100",
    inSight: [".case-row:has-text('75 of 100')"],
    keys: [["role=grid", "Home ArrowDown Enter", "Passed on 75 of 100 models"]],
  },
  "classes and fields, with a field diff": {
    open: panel({ view: "failures", caseId: "invoice" }, (root) => {
      const differences = [{ path: "total", expected: 12.5, given: 13.1 }];
      const scores = {
        expected: { value: 0.5, passed: false, fields: { total: false, vendor: true }, differences },
        classify: { value: 0, passed: false, class: { expected: "billing", given: "refund" } },
      };
      const model_answer = '{"id":12345678901234567890,"total":13.10,"vendor":"Acme"}';
      storeRun(root, [
        failed("invoice", "", { scores, model_answer, expected_answer: '{"total":12.5,"vendor":"Acme"}' }),
      ]);
    }),
    shows: '"id": 12345678901234567890',
    keys: [
      [button("Close"), "Enter", "Confusion matrix"],
      [button("By field"), "Enter", "vendor"],
    ],
  },
  "Review of 100 models, all names long": {
    open: crowded({ view: "review" }, 100),
    shows: "Agree",
    inSight: [".card:has-text('Agreement')"],
    keys: [],
  },
  "raters of 100 models, all names long": {
    open: crowded({ view: "review" }, 100, async (page) => {
      await page.getByRole("button", { name: /^Agree/ }).click();
      await page.getByRole("button", { name: "Raters" }).click();
    }),
    shows: "Against 1 label",
    keys: [],
  },
  "the confusion matrix of 100 models, all names long": {
    open: crowded({ view: "failures" }, 100),
    shows: "Confusion matrix",
    keys: [],
  },
  "Failures of eight models, all names long": {
    open: crowded({ view: "failures" }, 8),
    shows: "Results differ",
    keys: [],
  },
  "By class, all names long": { open: crowded({ view: "failures" }, 1, click("By class")), shows: "Recall", keys: [] },
  "By field, all names long": {
    open: crowded({ view: "failures" }, 1, click("By field")),
    shows: "postal_code",
    keys: [],
  },
  "a report of eight models, all names long": {
    open: exported((path, root) => writeHtmlReport(path, fillModels(root, 8).map(streamed))),
    inBrowser: true,
    shows: "Question ticket-0",
    keys: [],
  },
  "a report of a run that mostly waits for review": {
    open: exported((path) => writeHtmlReport(path, [streamed(makeRun(mostlyWaiting()))])),
    inBrowser: true,
    shows: "not known while 19 replies wait for review",
    lacks: "text=/\\d%/",
    keys: [],
  },
  "Failures of a run that mostly waits for review": {
    open: panel({ view: "failures" }, (root) => storeRun(root, mostlyWaiting())),
    shows: "19 waiting for review",
    lacks: "text=/\\d%/",
    keys: [],
  },
  "an empty folder": {
    open: panel({ view: "leaderboard" }, () => {}),
    shows: "No results yet",
    keys: [],
  },
  "a damaged file": {
    open: panel({ view: "failures" }, (root) =>
      writeFiles(root, { [`results/${storeRun(root, [row("a"), failed("b")]).id}.jsonl`]: "" }),
    ),
    shows: "is damaged",
    keys: [["role=tab[selected]", "Home", "Scored without a rater"]],
  },
  "Use as Test Cases": {
    open(page, root) {
      const rows = Array.from({ length: 7 }, (_, at) => `What is ${at} + 1?,${at + 1},sums`);
      writeFiles(root, { "sums.csv": ["question,answer,topic", ...rows].join("\n") });
      return showDataPage(page, root, "sums.csv");
    },
    shows: "1–5 of 7",
    keys: [[button("Next"), "Enter", "6–7 of 7"]],
  },
  "an exported report of two models": {
    open: exported((path) =>
      writeHtmlReport(
        path,
        [makeRun([...supportRows(), errored("down")], { model: "large" }), makeRun(supportRows(true))].map(streamed),
      ),
    ),
    inBrowser: true,
    shows: "Refund window",
    keys: [["role=searchbox", "L a t e", "All 1"]],
  },
  "an exported leaderboard": {
    open: exported(async (path, root) => {
      fillWorkspace(root);
      await writeLeaderboardHtml(path, await loadLeaderboard(openWorkspace({ root, env: {} }), { suite: QUIZ }));
    }),
    inBrowser: true,
    shows: "Average score by subject",
    keys: [],
  },
};

describe.skipIf(!CHROMIUM)("in every theme, at half width and by keyboard", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  it.each(Object.entries(SCREENS))("%s", async (name, { open, shows, keys, inBrowser, inSight = [], lacks }) => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    onTestFinished(() => page.close());
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    const seen = (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor();
    await open(page, tempFolder());
    await seen(shows);
    await page.setViewportSize({ width: 560, height: 720 });
    for (const selector of inSight) {
      const tops = () => page.locator(selector).evaluateAll((all) => all.map((one) => one.getBoundingClientRect().top));
      // A long list lays out its rows a frame after the window's size has changed.
      await expect
        .poll(async () => Math.max(...(await tops())), { message: selector, timeout: 10_000 })
        .toSatisfy((top: number) => top >= 0 && top < 700);
    }
    if (lacks) expect(await page.locator(lacks).count()).toBe(0);
    expect.soft(await faultsOf(page, name, { inBrowser })).toEqual([]);
    for (const [control, presses, then] of keys) {
      await tabTo(page.locator(control).first());
      for (const key of presses.split(" ")) await page.keyboard.press(key);
      await seen(then);
    }
    expect(errors).toEqual([]);
  });

  it("long names of classes are whole in the matrix, and a narrow view cuts no figure of a field", async () => {
    const page = await browser.newPage({ viewport: { width: 380, height: 800 } });
    onTestFinished(() => page.close());
    const isCut = (box: Element) => box.scrollWidth > box.clientWidth;
    await crowded({ view: "failures" }, 1)(page, tempFolder());
    expect(await page.locator(".matrix tbody th button").first().evaluate(isCut)).toBe(false);
    await click("By field")(page);
    expect(await page.locator(".breakdown .wide:has(.figures)").evaluate(isCut)).toBe(false);
  });

  it("the viewer uses no colour of the editor's that these checks lack", () => {
    const styles = ["viewer.css", "viewer.data.css"].map((file) => readFileSync(join(DIST_DIR, file), "utf8"));
    const used = styles.join().match(/--vscode-[\w-]+/g) ?? [];
    expect(Object.keys(THEME_VARIABLES)).toEqual(expect.arrayContaining(used));
  });
});

async function tabTo(control: Locator): Promise<void> {
  for (let presses = 0; !(await control.evaluate((one) => one === document.activeElement)); presses++) {
    if (presses > 60) throw new Error(`Tab does not reach ${control}.`);
    await control.page().keyboard.press("Tab");
  }
}
