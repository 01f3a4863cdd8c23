import { mkdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { AxeResults } from "axe-core";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import { CHROMIUM } from "../support/editor.js";
import { leanBrowser } from "../support/editor-lean.js";

/** For `expect.poll`: time enough for a browser on a busy machine. */
export const PATIENT = { timeout: 30_000 };

/** A benchmark wants it `stock`, as a user has it. */
export function launchBrowser({ stock = false } = {}): Promise<Browser> {
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND"];
  return chromium.launch(stock ? { executablePath: CHROMIUM ?? undefined, args } : leanBrowser(args));
}

/** `trouble` collects page errors, refusals by the page's policy, and requests for anything but the file itself. */
export async function openFile(browser: Browser, path: string): Promise<{ page: Page; trouble: string[] }> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const trouble: string[] = [];
  const url = pathToFileURL(path).href;
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
  page.on("request", (request) => request.url() !== url && trouble.push(request.url()));
  await page.goto(url);
  return { page, trouble };
}

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** What axe-core calls serious or critical, in the document of this element. */
export function seriousViolations(body: Locator): Promise<string[]> {
  const check = new Function("_", `${AXE}; return axe.run(document, { preload: false });`) as () => Promise<AxeResults>;
  return body
    .evaluate(check)
    .then(({ violations }) =>
      violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)),
    );
}

/** Checks the page as it is in light and dark, wide and narrow. `EVALLENS_SCREENSHOTS` names a folder for pictures. */
export async function violationsInEveryLook(page: Page, name: string): Promise<string[]> {
  const found: string[] = [];
  const folder = process.env.EVALLENS_SCREENSHOTS;
  for (const [colorScheme, width] of [
    ["dark", 380],
    ["light", 1280],
  ] as const) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    found.push(...(await seriousViolations(page.locator("body"))));
    const spills =
      "[document.documentElement, ...document.querySelectorAll('.scroll, .detail')].some((box) => box.scrollWidth > box.clientWidth)";
    if (await page.evaluate(spills)) found.push(`${name} scrolls sideways at ${width} pixels`);
    if (folder) mkdirSync(folder, { recursive: true });
    if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${width}.png`) });
  }
  return found;
}
