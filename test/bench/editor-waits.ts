import { setTimeout } from "node:timers/promises";
import type { EditorWindow } from "../support/editor-window.js";
import { fill, SIZES } from "./editor-actions.js";
import { median, type Rig } from "./editor-rig.js";
import type { Figure } from "./figure.js";

/** A window's first file and Select Model, on the workspaces of the actions. No probe is loaded. */
export async function measureOpening({ editor }: Rig): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [size, shape] of Object.entries(SIZES)) {
    const root = editor.newFolder("bench");
    const server = await fill(root, shape);
    const newWindow = async () => {
      const opened = await editor.open(root);
      await opened.treeRow("prompt.md").waitFor();
      // For the window, and its extensions, to finish starting.
      await setTimeout(5000);
      return opened;
    };
    let window = await newWindow();
    const add = (name: string, value: number, target?: number) =>
      figures.push({ name: `${name}, ${size}`, value, unit: "ms", target });
    const open = async (name: string, file: string, lens: RegExp, target?: number) => {
      const click = () => window.treeRow(file).click();
      const [toLens = Number.NaN, toText = Number.NaN] = await timed(
        window,
        click,
        shows(LENS, lens),
        shows(TEXT, /order/),
      );
      add(`${name}, to its lens`, toLens, target);
      if (target) add("The editor's own time to show its text", toText);
      await setTimeout(1500);
    };
    await open("A window's first file, a test file", "a.eval.yaml", /of .* passed/, 700);
    await window.command("View: Close All Editors");
    window = await newWindow();
    await open("A window's first file, a prompt", "prompt.md", /Run .* in a.eval/, 700);
    await open("Then a test file", "a.eval.yaml", /of .* passed/);

    const times: [toList: number, toLens: number][] = [];
    for (const model of ["poor", "good", "poor"]) {
      const click = () => window.lens(/^(good|poor)\b/).click();
      const [toList = Number.NaN] = await timed(window, click, shows(ROW, new RegExp(`^${model}$`)));
      // As long as it takes a quick reader to choose.
      await setTimeout(1000);
      const pick = () => window.quickPickRow(model).click();
      const [toLens = Number.NaN] = await timed(window, pick, shows(LENS, new RegExp(`^${model} .picked`)));
      times.push([toList, toLens]);
      await setTimeout(1500);
    }
    add("Select Model: the click to the list, plus the pick to the lens", median(times.map(([a, b]) => a + b)), 200);
    add("The click to the list, the first time", times[0]?.[0] ?? Number.NaN);
    await server.close();
  }
  return figures;
}

/**
 * From the click that `click` makes to the first frame in which each condition holds. It is timed inside the page, so
 * none of the driver's time is counted.
 */
export async function timed({ page }: EditorWindow, click: () => Promise<unknown>, ...conditions: string[]) {
  await page.evaluate(`void (window.timed = new Promise((resolve) =>
    addEventListener("pointerdown", ({ timeStamp }) => resolve(Promise.all([${conditions.map((each) => `() => ${each}`)}]
      .map((holds) => new Promise((seen, missed) => {
        const look = () => {
          const passed = performance.now() - timeStamp;
          if (holds()) seen(passed);
          else if (passed > 30000) missed(new Error("Never held: " + holds));
          else requestAnimationFrame(look);
        };
        requestAnimationFrame(look);
      })))), { once: true, capture: true })))`);
  await click();
  return page.evaluate<number[]>("window.timed");
}

/** That at least so many of these elements have this text. */
export const shows = (selector: string, text: RegExp, count = 1) =>
  `[...document.querySelectorAll('${selector}')].filter((each) => ${text}.test(each.textContent) && each.checkVisibility()).length >= ${count}`;

export const LENS = ".codelens-decoration a";
const TEXT = ".editor-instance .view-line";
const ROW = ".quick-input-list .label-name";
