import { mkdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type Axe from "axe-core";
import type { Page } from "playwright-core";
import { applyTheme } from "./viewer-pages.js";

/** Each theme at another width: a whole window, half of one, and half of what a side bar leaves. */
const LOOKS = [
  ["light", 1280],
  ["high-contrast-light", 720],
  ["high-contrast", 380],
  ["dark", 520],
] as const;

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/**
 * What is wrong with the page as it is, in any theme, at any width or by keyboard. A page `inBrowser` has none of the
 * editor's colours, and follows the system's. `EVALLENS_SCREENSHOTS` names a folder for pictures.
 */
export async function faultsOf(page: Page, name: string, { inBrowser = false } = {}): Promise<string[]> {
  const faults: string[] = [];
  const folder = process.env.EVALLENS_SCREENSHOTS;
  await page.evaluate(`${AXE}; 0`);
  for (const [at, [theme, width]] of LOOKS.entries()) {
    await page.setViewportSize({ width, height: 800 });
    const colorScheme = theme.endsWith("light") ? "light" : "dark";
    if (inBrowser) await page.emulateMedia({ colorScheme, forcedColors: theme === colorScheme ? "none" : "active" });
    else await applyTheme(page, theme);
    const found = await page.evaluate(inspect, { everyRule: at === 0, colours: !inBrowser || theme === colorScheme });
    faults.push(...found.map((fault) => `${theme}, ${width} px: ${fault}`));
    if (folder) mkdirSync(folder, { recursive: true });
    if (folder) await page.screenshot({ path: join(folder, `${name.replace(/\W+/g, "-")}-${theme}.png`) });
  }
  return [...faults, ...(await keyboardFaults(page))];
}

/** Runs in the page. Only the rules on colour and on scrolling can give another answer in another look. */
async function inspect({ everyRule, colours }: { everyRule: boolean; colours: boolean }): Promise<string[]> {
  await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  // axe reads the colours of the style sheet, which are not those on screen when the system forces its own.
  const some = ["scrollable-region-focusable", ...(colours ? ["color-contrast"] : [])];
  const runOnly = everyRule ? ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "best-practice"] : some;
  const { axe } = globalThis as unknown as { axe: typeof Axe };
  // The panel is a frame within the editor's page, which has the main heading.
  const rules = { "page-has-heading-one": { enabled: false } };
  const { violations } = await axe.run(document, { runOnly, rules, preload: false, resultTypes: ["violations"] });
  const boxes = [document.documentElement, ...document.querySelectorAll(".scroll, .detail")];
  return [
    ...violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
    ...boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => `.${box.className} scrolls sideways`),
  ];
}

const MOST_STOPS = 60;

/** Tab must go round the page in few stops, show where it is, and stop at every control or at the group that has it. */
async function keyboardFaults(page: Page): Promise<string[]> {
  const walk = await page.evaluateHandle(() => {
    (document.activeElement as HTMLElement).blur();
    return { stops: new Set<Element>(), unmarked: [] as Element[] };
  });
  for (let presses = 0, isRound = false; !isRound; presses++) {
    if (presses > MOST_STOPS) return [`Tab does not get round the page in ${MOST_STOPS} stops`];
    await page.keyboard.press("Tab");
    isRound = await walk.evaluate(({ stops, unmarked }) => {
      const stop = document.activeElement as Element;
      if (stops.has(stop)) return true;
      stops.add(stop);
      const marks = [stop, ...stop.querySelectorAll("*")];
      const isMarked = marks.some((one) => getComputedStyle(one).outlineStyle !== "none");
      if (!isMarked && stop !== document.body) unmarked.push(stop);
      return false;
    });
  }
  return walk.evaluate(({ stops, unmarked }) => {
    const reached = [...stops].filter((stop) => stop !== document.body);
    // Within each of these, the arrow keys move.
    const groups = "[role=tablist], [role=grid], [role=toolbar], table, .plot";
    const invitesClick = (one: Element) => getComputedStyle(one).cursor === "pointer";
    const missed = [...document.querySelectorAll("#app *")].filter((one) => {
      const isControl =
        one.matches("button, select, input, textarea, summary, a[href]") ||
        (invitesClick(one) && !invitesClick(one.parentElement as Element));
      if (!isControl || !one.checkVisibility({ visibilityProperty: true })) return false;
      const owner = one.closest(groups) ?? one.closest("button, summary, label, a[href]") ?? one;
      return !one.matches(":disabled") && !reached.some((stop) => owner.contains(stop));
    });
    return [
      ...missed.map((one) => `Tab does not reach ${one.outerHTML.slice(0, 200)}`),
      ...unmarked.map((one) => `The focus does not show on ${one.outerHTML.slice(0, 200)}`),
    ];
  });
}
