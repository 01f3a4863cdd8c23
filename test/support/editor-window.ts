import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { errors, type FrameLocator, type Locator, type Page } from "playwright-core";

/** A VS Code window, driven as a user would. Every step waits for what it needs. */
export class EditorWindow {
  constructor(readonly page: Page) {}

  /** Runs a command by its title in the palette, such as "EvalLens: Show Results". */
  async command(title: string): Promise<void> {
    await this.quickAccess(`>${title}`, title);
  }

  /** Opens a file by its path in the workspace. */
  async openFile(path: string): Promise<void> {
    const name = path.replace(/^.*\//, "");
    await this.quickAccess(path, name);
    await this.page.locator(".tab.active", { hasText: name }).first().waitFor();
  }

  get quickInput(): Locator {
    return this.page.locator(".quick-input-box input");
  }

  /** Answers an input box, once it shows this question. */
  async type(question: string, text: string): Promise<void> {
    await this.page.locator(".quick-input-widget").getByText(question).first().waitFor();
    await this.quickInput.fill(text);
    await this.quickInput.press("Enter");
  }

  /** The first entry of the open picker whose label is, or matches, this. */
  quickPickRow(label: string | RegExp): Locator {
    const has = this.page.locator(".label-name").filter({ hasText: exactly(label) });
    return this.page.locator(".quick-input-list .monaco-list-row").filter({ has }).first();
  }

  async pick(label: string | RegExp): Promise<void> {
    await this.once(`the picker lists ${label}`, () => this.clickEntry(label));
  }

  /** The CodeLenses with this text, from the top of the file. */
  lens(text: string | RegExp): Locator {
    return this.page.locator(".codelens-decoration a").filter({ hasText: exactly(text) });
  }

  /** Each line of lenses as text, from the top of the file. */
  async lensLines(): Promise<string[]> {
    const lines = await this.page
      .locator(".codelens-decoration")
      .evaluateAll((all) =>
        all.map((line) => ({ top: line.getBoundingClientRect().top, text: line.textContent ?? "" })),
      );
    return lines.sort((a, b) => a.top - b.top).map(({ text }) => text.replace(/\s+/g, " ").trim());
  }

  /** Test Explorer's icons beside the cases, from the top of the file: "passed", "failed", "run" and so on. */
  gutter(): Promise<string[]> {
    return this.page
      .locator(".glyph-margin-widgets .testing-run-glyph")
      .evaluateAll((icons) =>
        icons
          .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
          .map(({ className }) => /codicon-testing-(\w+)/.exec(className)?.[1] ?? className),
      );
  }

  /** Not in the shared window: the editor remembers a folder's filter, and may bring it back after it was emptied. */
  async filterTests(filter: string): Promise<void> {
    await this.command("Testing: Focus on Test Explorer View");
    await this.page.locator(".test-explorer .testing-filter-wrapper .monaco-editor").click();
    await this.page.keyboard.press("Control+a");
    await this.page.keyboard.insertText(`${filter} `);
    await this.page.keyboard.press("Escape");
  }

  async showSideBar(): Promise<void> {
    const tab = this.page.locator('.activitybar li:has(a[aria-label^="EvalLens"])');
    if ((await tab.getAttribute("aria-expanded")) === "true") return;
    await tab.click();
    // The view takes the focus once it has loaded, which would close any picker that had been opened meanwhile.
    await this.page
      .locator(".part.sidebar:focus-within")
      .waitFor(SOON)
      .catch(() => {});
  }

  treeRow(label: string | RegExp): Locator {
    const has = this.page.locator(".label-name").filter({ hasText: exactly(label) });
    return this.page.locator(".part.sidebar .monaco-list-row").filter({ has }).first();
  }

  /** The side bar's rows as text: indented, each with its icon, label and description. */
  treeText(): Promise<string> {
    return this.page.locator(".part.sidebar .monaco-list-row:visible").evaluateAll((rows) =>
      rows
        .map((row) => {
          const icon = /codicon-([\w-]+)/.exec(row.querySelector(".custom-view-tree-node-item-icon")?.className ?? "");
          const [label, description] = [".label-name", ".label-description"].map(
            (part) => row.querySelector(part)?.textContent,
          );
          const indent = "  ".repeat(Number(row.getAttribute("aria-level")) - 1);
          return {
            top: row.getBoundingClientRect().top,
            text: `${indent}[${icon?.[1]}] ${label}${description ? `: ${description}` : ""}`,
          };
        })
        .sort((a, b) => a.top - b.top)
        .map(({ text }) => text)
        .join("\n"),
    );
  }

  /** The first piece of the open file's text that holds these characters. */
  code(text: string): Locator {
    return this.page
      .locator(".editor-instance .view-line span span")
      .filter({ hasText: new RegExp(escaped(text)) })
      .first();
  }

  /** Types over the first place in the open file that has this text, and does not save. */
  async replace(text: string, replacement: string): Promise<void> {
    const { keyboard } = this.page;
    // A hover would stay over the text for as long as the pointer rests.
    await this.page.mouse.move(0, 0);
    await this.page.locator(".editor-instance .view-line").first().click();
    await keyboard.press("Control+Home");
    await keyboard.press("Control+f");
    // The box may hold this text from an earlier search, and only a change moves the cursor.
    for (const typed of ["", text]) await this.page.locator(".find-widget.visible textarea").first().fill(typed);
    // A narrow editor hides the count.
    await this.page.locator(".find-widget.visible .matchesCount", { hasText: /^1 of/ }).waitFor({ state: "attached" });
    // Escape would close a notification first.
    await this.page.locator(".find-widget.visible .codicon-widget-close").click();
    await keyboard.insertText(replacement);
  }

  /** What the editor shows when the pointer rests on this text. */
  async hoverOn(text: string, expected: string | RegExp): Promise<Locator> {
    const hover = this.page.locator(".monaco-hover:visible").filter({ hasText: expected });
    // A hover that is open takes in nothing new.
    await this.once(`the hover on ${text} says ${expected}`, async () => {
      await this.page.mouse.move(0, 0);
      // A line is drawn anew as its colours arrive, and then has no box for a moment.
      const box = await this.code(text).boundingBox();
      if (!box) return false;
      await this.page.mouse.move(box.x + box.width / 2, box.y + box.height / 2);
      return appears(hover);
    });
    return hover;
  }

  /** The rows of the Problems view, which is opened if need be. */
  async problems(): Promise<string[]> {
    const view = this.page.locator(".markers-panel:visible");
    if ((await view.count()) === 0) await this.command("Problems: Focus on Problems View");
    const rows = await view.locator(".marker-message-line").allInnerTexts();
    return rows.map((row) => row.replace(/\s+/g, " "));
  }

  get statusBar(): Locator {
    return this.page.locator('.statusbar-item[id$="evallens.status"]');
  }

  /** Presses a button of a notification or a question. */
  async answer(message: string | RegExp, button: string): Promise<void> {
    await this.message(message).getByRole("button", { name: button, exact: true }).click();
  }

  /** Clicks the button that a tree row shows under the pointer. */
  async treeAction(label: string | RegExp, action: string): Promise<void> {
    const button = this.treeRow(label).locator(`a.action-label[aria-label^="${action}"]`).first();
    // Rows move from under the pointer as those above them are listed.
    await this.once(`${label} offers ${action}`, async () => {
      await this.treeRow(label).hover();
      return (await appears(button)) && clickIfStill(button, label);
    });
  }

  /** Picks from a tree row's context menu. */
  async treeMenu(label: string | RegExp, action: string): Promise<void> {
    const item = this.page.locator(".monaco-menu").getByRole("menuitem", { name: action });
    // A menu keeps the items that it opened with, and closes when its list is drawn again.
    await this.once(`the menu of ${label} has ${action}`, async () => {
      if (await this.page.locator(".monaco-menu").first().isVisible()) await this.page.keyboard.press("Escape");
      await this.treeRow(label).click({ button: "right" });
      return appears(item);
    });
    // It takes no click in its first moments, but it takes a key.
    await item.hover();
    await item.press("Enter");
  }

  /** A notification, or a modal question, with this text. */
  message(text: string | RegExp): Locator {
    return this.page.locator(".notification-toast, .monaco-dialog-box").filter({ hasText: text }).first();
  }

  /** The page inside the visible webview. */
  get panel(): FrameLocator {
    return this.page.frameLocator("iframe.webview:visible").frameLocator("#active-frame");
  }

  async setTheme(colorScheme: "light" | "dark"): Promise<void> {
    await this.page.emulateMedia({ colorScheme });
    await this.page.locator(`.monaco-workbench.${colorScheme === "dark" ? "vs-dark" : "vs"}`).waitFor();
  }

  /** A change of theme empties the lenses for a moment, which a picture must not catch. */
  async settleIn(theme: "light" | "dark"): Promise<void> {
    await this.setTheme(theme);
    await this.page.waitForTimeout(700);
    const drawn = () =>
      [...document.querySelectorAll(".codelens-decoration[monaco-visible-content-widget]")].every((line) =>
        line.querySelector("a"),
      );
    await this.page.waitForFunction(drawn, undefined, { timeout: 3000 }).catch(() => {});
  }

  /** Saves the window in both themes when `EVALLENS_SCREENSHOTS` names a folder. */
  async screenshots(name: string): Promise<void> {
    const folder = process.env.EVALLENS_SCREENSHOTS;
    if (!folder) return;
    mkdirSync(folder, { recursive: true });
    for (const theme of ["light", "dark"] as const) {
      await this.settleIn(theme);
      await this.page.screenshot({ path: join(folder, `${name}-${theme}.png`) });
    }
  }

  /** Closes any question or menu, for which there is no command. */
  async dismiss(): Promise<void> {
    const blocking = this.page.locator(".monaco-dialog-box, .monaco-menu");
    while ((await blocking.count()) > 0) await blocking.last().press("Escape");
  }

  async close(): Promise<void> {
    // Leaving the page ends its extension host, which would otherwise wait hours for it to come back.
    this.page.on("dialog", (dialog) => void dialog.accept());
    await this.page.goto("about:blank").catch(() => {});
    await this.page.close();
  }

  /** The palette keeps the commands that it opened with, and closes when a view that is loading takes the focus. */
  private async quickAccess(text: string, label: string): Promise<void> {
    const { keyboard } = this.page;
    await this.once(`the palette lists ${label}`, async () => {
      await keyboard.press("Escape");
      await keyboard.press("F1");
      if (!(await appears(this.page.locator('.quick-input-box input[aria-label*="name of a command"]:focus'))))
        return false;
      const typed = await this.quickInput.evaluate((input: HTMLInputElement, value) => {
        if (!input.checkVisibility()) return false;
        input.value = value;
        return input.dispatchEvent(new Event("input"));
      }, text);
      return typed && this.clickEntry(label);
    });
  }

  private async clickEntry(label: string | RegExp): Promise<boolean> {
    const row = this.quickPickRow(label);
    return (await appears(row)) && clickIfStill(row, label);
  }

  /** Looks until it finds. `look` may open and point, and must return true as soon as it has changed anything. */
  private async once(what: string, look: () => Promise<boolean>): Promise<void> {
    for (const start = Date.now(); !(await look()); )
      if (Date.now() - start > PATIENCE) throw new Error(`Gave up waiting until ${what}.`);
  }
}

/** How long a step may take on a loaded machine. */
export const PATIENCE = 60_000;
const SOON = { timeout: 3000 };

function appears(locator: Locator): Promise<boolean> {
  return locator.waitFor(SOON).then(
    () => true,
    (thrown) => (thrown instanceof errors.TimeoutError ? false : Promise.reject(thrown)),
  );
}

/** A list that is drawn again gives its rows to other entries, so the label is checked in the same instant as the click. */
function clickIfStill(part: Locator, label: string | RegExp): Promise<boolean> {
  return part.evaluateAll(([element]: HTMLElement[], wanted) => {
    const name = element?.closest(".monaco-list-row")?.querySelector<HTMLElement>(".label-name");
    if (!element?.checkVisibility() || !wanted.test(name?.textContent ?? "")) return false;
    (element.contains(name ?? null) ? name : element)?.click();
    return true;
  }, exactly(label));
}

/** The editor writes spaces that do not break. */
const escaped = (text: string) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/ /g, "\\s");

function exactly(text: string | RegExp): RegExp {
  return typeof text === "string" ? new RegExp(`^\\s*${escaped(text)}\\s*$`) : text;
}
