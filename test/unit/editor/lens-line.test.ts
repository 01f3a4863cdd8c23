import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { LensLine } from "../../../src/extension/file/lens-line.js";
import type { Lens } from "../../../src/extension/file/lenses.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** The line of a case, as the editor has asked about it. */
function caseInEditor({ running = true, isBusy = false } = {}) {
  const lensesOf = (...titles: string[]): Lens<null>[] =>
    titles.map((title) => ({
      line: 0,
      describe: () => ({ title, command: "", subject: null }),
      awaitsNews: () => running,
    }));
  const latest = () => (running ? lensesOf("Cancel", "Preview") : lensesOf("Run", "Passed", "Preview"));
  let wake = () => {};
  let isAskingAgain = false;
  const surroundings = {
    version: 1,
    isBusy: () => running || isBusy,
    latest: async () => latest(),
    newest: (): LensLine<null> => line,
    askAgain: vi.fn(),
    isAskingAgain: () => isAskingAgain,
    askAgainAtRest: vi.fn(),
    until: (holds: () => boolean, limitMs: number) =>
      new Promise<void>((resolve) => {
        wake = () => holds() && resolve();
        setTimeout(resolve, limitMs);
      }),
  };
  const past = {};
  let line = new LensLine(latest(), surroundings, past);
  return {
    surroundings,
    /** The editor draws the answer, and half a second later asks anew. */
    async drawAndAsk() {
      void line.actions().then((actions) => line.answered(actions));
      await vi.advanceTimersByTimeAsync(500);
      this.ask();
    },
    ask() {
      line = new LensLine(latest(), surroundings, past);
    },
    get line() {
      return line;
    },
    ifReady: () => line.ifReady(),
    async saidAfter(ms: number) {
      let said: string | undefined;
      void line.actions().then((actions) => (said = actions.map(({ title }) => title).join(" | ")));
      await vi.advanceTimersByTimeAsync(ms);
      return said;
    },
    beginToAsk() {
      isAskingAgain = true;
      wake();
    },
    finish() {
      running = false;
      wake();
    },
  };
}

test("a running case's lens gives the verdict the moment that it comes, though that takes one more lens", async () => {
  const shown = caseInEditor();
  await shown.drawAndAsk();
  expect(await shown.saidAfter(600)).toBeUndefined();
  expect(shown.surroundings.askAgain).toHaveBeenCalledTimes(2);
  shown.finish();
  expect(await shown.saidAfter(0)).toBe("Run | Passed | Preview");
});

test("a verdict that came between the editor's two questions is in the answer", async () => {
  const shown = caseInEditor();
  shown.finish();
  expect(await shown.saidAfter(0)).toBe("Run | Passed | Preview");
});

test("Cancel comes before the editor's next question, and at once if that dropped it", async () => {
  const shown = caseInEditor();
  expect(await shown.saidAfter(499)).toBe("Cancel | Preview");
  shown.ask();
  expect(await shown.saidAfter(0)).toBe("Cancel | Preview");
});

test("Cancel goes ahead of the next lenses, where it would stand beside the verdict", async () => {
  const shown = caseInEditor();
  expect(await shown.saidAfter(250)).toBeUndefined();
  shown.beginToAsk();
  expect(await shown.saidAfter(0)).toBe("Cancel | Preview");
});

test("a line at rest comes with its words, and sets off no more questions", async () => {
  const shown = caseInEditor({ running: false });
  expect(await shown.ifReady()).toHaveLength(3);
  await shown.drawAndAsk();
  expect(await shown.saidAfter(0)).toBe("Run | Passed | Preview");
  expect(shown.surroundings.askAgain).not.toHaveBeenCalled();
});

test("beside a running case, a line answers only if what it says may not be on screen", async () => {
  const shown = caseInEditor({ running: false, isBusy: true });
  await shown.drawAndAsk();
  expect(await shown.saidAfter(600)).toBeUndefined();
  shown.surroundings.version++;
  shown.ask();
  expect(await shown.saidAfter(0)).toBe("Run | Passed | Preview");
});

test("a late answer is kept off the lenses that came after the run, or else those are asked for again", async () => {
  const shown = caseInEditor();
  const [late, said] = [shown.line, vi.fn()];
  shown.finish();
  shown.ask();
  void late.actions().then(said);
  await vi.advanceTimersByTimeAsync(3000);
  expect(said).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1000);
  expect(shown.surroundings.askAgain).toHaveBeenCalledTimes(1);
});

test("the lenses that come after a run are renewed once, in case a late answer has spoilt them", () => {
  const shown = caseInEditor();
  shown.ask();
  expect(shown.surroundings.askAgainAtRest).not.toHaveBeenCalled();
  shown.finish();
  shown.ask();
  shown.ask();
  expect(shown.surroundings.askAgainAtRest).toHaveBeenCalledTimes(1);
});

test("a file that is open twice gets its lenses at once on both sides", async () => {
  const shown = caseInEditor({ running: false });
  const left = shown.line;
  shown.ask();
  expect(await left.actions()).toHaveLength(3);
  expect(shown.surroundings.askAgain).not.toHaveBeenCalled();
});
