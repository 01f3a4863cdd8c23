import { execFileSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { HAS_EDITOR, startEditor } from "../support/editor.js";
import { buildCompanion } from "../support/editor-companion.js";
import type { EditorWindow } from "../support/editor-window.js";
import { DATA, HAS_DATA, PROJECT } from "../support/paths.js";
import { measureActions } from "./editor-actions.js";
import { median, observed, order, type Rig, until } from "./editor-rig.js";
import { LENS, measureOpening, shows, timed } from "./editor-waits.js";
import type { Figure } from "./figure.js";
import { serveModel } from "./model-server.js";

/** The packaged extension in real VS Code, against a loopback model. `only` names some of the measures. */
export async function measureEditor(only: string[]): Promise<Figure[]> {
  if (!HAS_EDITOR) throw new Error("code-server or chromium is missing. `npm test` installs them.");
  execFileSync("npm", ["run", "--silent", "package"], { cwd: PROJECT, stdio: "ignore" });
  const editor = await startEditor();
  try {
    const probe = editor.newFolder("probe");
    await buildCompanion(probe, "test/bench/editor-probe.ts", { activationEvents: ["*"] });
    const figures: Figure[] = [];
    for (const name of only) figures.push(...((await MEASURES[name]?.({ editor, probe })) ?? []));
    return figures;
  } finally {
    await editor.close();
  }
}

const LATENCY_MS = 200;

const MEASURES: Record<string, (rig: Rig) => Promise<Figure[]>> = {
  async activation({ editor }) {
    const times: number[] = [];
    for (let windows = 0; windows < 3; windows++) {
      // VS Code's figure takes in the loading of other extensions that start with ours, and here none does.
      const window = await editor.open(editor.newFolder("bench"));
      await setTimeout(3000);
      await window.showSideBar();
      await window.treeRow("MMLU").waitFor();
      times.push(await activationTime(window));
    }
    return [
      {
        name: "Activation by itself, loading the code included",
        value: median(times),
        unit: "ms",
        target: 100,
      },
    ];
  },

  async click(rig) {
    const quick = [await clicks(rig, LATENCY_MS), await clicks(rig, LATENCY_MS)];
    // The editor asks for lenses in a cycle, so one latency would always meet it at the same point.
    const slow = [await clicks(rig, 1200), await clicks(rig, 1450), await clicks(rig, 1700), await clicks(rig, 2050)];
    const slowLags = slow.flatMap(({ lags }) => lags);
    const all = [...quick, ...slow];
    const laters = median(all.flatMap(({ verdicts }) => verdicts.slice(1)));
    const firsts = median(all.flatMap(({ verdicts }) => verdicts.slice(0, 1)));
    const activation = median(all.map(({ activation }) => activation));
    const quickLag = median(quick.flatMap(({ lags }) => lags));
    return [
      { name: "Activation in a starting window, beside other extensions", value: activation, unit: "ms" },
      { name: "Click on Run to the verdict, beyond the model's time", value: laters, unit: "ms", target: 50 },
      { name: "The same, for a window's first run", value: firsts, unit: "ms", target: 150 },
      { name: "The verdict to its lens, with a model that takes 1.2 to 2 s", value: median(slowLags), unit: "ms" },
      { name: "The same, at worst", value: Math.max(...slowLags), unit: "ms" },
      { name: "The same, with one that takes 0.2 s", value: quickLag, unit: "ms" },
    ];
  },

  opening: measureOpening,

  async lenses(rig) {
    const { window } = await openSuite(rig, 5000, 0);
    const times = async () => {
      const since = Date.now();
      for (let edits = 1; edits <= 5; edits++) {
        await setTimeout(1500);
        order(rig, "probe.edit");
        await until(() => observed(rig, "obeyed", since).length === edits);
      }
      return median(observed(rig, "lenses", since));
    };
    const name = "Lenses of a 5,000-case file, asked for in the instant of an edit";
    const fresh = await times();
    const typed: number[] = [];
    await window.code("which option").click();
    for (let edits = 0; edits < 5; edits++) {
      await setTimeout(2500);
      const since = Date.now();
      await window.page.keyboard.press("x");
      await until(() => observed(rig, "unforced", since).length > 0);
      typed.push(observed(rig, "unforced", since)[0] ?? Number.NaN);
    }
    await window.lens("Run All").click();
    await window.answer("Make 5,000 calls", "Run");
    await window.lens(/^5,000 of 5,000 passed/).waitFor({ timeout: 300_000 });
    await window.page.locator(".editor-instance .view-line").first().click();
    return [
      { name, value: fresh, unit: "ms", target: 50 },
      { name: "The same, when every case has a result", value: await times(), unit: "ms", target: 50 },
      { name: "The same, when the editor asks after a key press", value: median(typed), unit: "ms", target: 50 },
    ];
  },

  async thousand(rig) {
    const { window, counts } = await openSuite(rig, 1000, LATENCY_MS);
    await window.lens("Run All").click();
    await window.answer("Make 1,000 calls", "Run");
    const began = performance.now();
    await until(() => counts.answered === 1000);
    await window.statusBar.filter({ hasNotText: "of 1,000" }).waitFor();
    return [{ name: "1,000 cases at 200 ms, default settings", value: (performance.now() - began) / 1000, unit: "s" }];
  },

  actions: measureActions,

  async mmlu(rig) {
    if (!HAS_DATA) return [];
    const { window, root, counts } = await openSuite(rig, 1, 0);
    cpSync(join(DATA, "pulze-evals/mmlu"), join(root, "mmlu"), { recursive: true });
    await window.showSideBar();
    const since = Date.now();
    await window.treeAction("MMLU", "Run Benchmark");
    await window.pick("All 14,042 questions");
    await window.page.getByText("Run on Which Models?").waitFor();
    await window.quickInput.fill("bench");
    await window.quickPickRow("bench").waitFor();
    await window.quickInput.press("Enter");
    await window.answer("Make 14,042 calls", "Run");
    const began = performance.now();
    await until(() => counts.answered >= 14_042);
    await window.statusBar.filter({ hasText: "of 14,042" }).waitFor({ state: "hidden" });
    const seconds = (performance.now() - began) / 1000;
    await setTimeout(3000);
    const longest = Math.max(0, ...observed(rig, "blocked", since));
    return [
      {
        name: "Longest block of the extension host in a full MMLU run, panel open",
        value: longest,
        unit: "ms",
        target: 100,
      },
      { name: "The most processor time in one block", value: Math.max(0, ...observed(rig, "busy", since)), unit: "ms" },
      { name: "That run, against an instant model", value: seconds, unit: "s" },
    ];
  },
};

async function openSuite({ editor, probe }: Pick<Rig, "editor"> & Partial<Rig>, count: number, latencyMs: number) {
  const { url, counts } = await serveModel({ latencyMs });
  const root = editor.newFolder("bench");
  const test_cases = Array.from({ length: count }, (_, at) => ({
    name: `Case ${at}`,
    prompt: `Question ${at}: which option is right?`,
    criteria: { contains: "B", max_length: 200 },
  }));
  writeFileSync(join(root, "test_cases.json"), JSON.stringify({ test_cases }, null, 2));
  writeFileSync(join(root, ".env"), `LLM_BASE_URL=${url}\nLLM_API_KEY=bench\nLLM_MODEL=gpt-4o-mini\n`);
  const window = await editor.open(root, { file: join(root, "test_cases.json"), companion: probe });
  await window.lens(/gpt-4o-mini · about/).waitFor();
  // The editor's own extensions start at about the same time.
  await setTimeout(3000);
  return { window, root, counts };
}

/** VS Code's own figure. */
async function activationTime(window: EditorWindow): Promise<number> {
  await window.command("Developer: Show Running Extensions");
  const row = window.page.locator(".runtime-extensions-editor .monaco-list-row", { hasText: /EvalLens/ });
  return Number(/(\d+)ms/.exec(await row.locator(".activation-time").innerText())?.[1]);
}

/** Runs three cases in a new window. There is no probe, since the editor waits longer for lenses beside one. */
async function clicks({ editor }: Rig, latencyMs: number) {
  const { window } = await openSuite({ editor }, 10, latencyMs);
  const [verdicts, lags]: [number[], number[]] = [[], []];
  for (let at = 0; at < 3; at++) {
    // The last verdict fades from its line, so that this one can be told from it.
    if (at > 0) await setTimeout(3200);
    const click = () => window.lens("Run").nth(at).click();
    const [verdict = Number.NaN, lens = Number.NaN] = await timed(
      window,
      click,
      VERDICT,
      shows(LENS, /Passed/, at + 1),
    );
    verdicts.push(verdict - latencyMs);
    lags.push(lens - verdict);
  }
  return { verdicts, lags, activation: await activationTime(window) };
}

const VERDICT = `[...document.querySelectorAll('.view-line span[class*="ced-"]')]
  .some((span) => getComputedStyle(span, "::after").content.includes("Passed"))`;
