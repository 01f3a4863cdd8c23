import { describe, expect, test } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, sharedEditor, storedRows, suiteOf } from "../support/editor-journey.js";

describe.skipIf(!HAS_EDITOR)("getting started", () => {
  const editor = sharedEditor();

  test("the tour stays in view while its steps are followed, and a row of the tree is opened", async () => {
    const { window } = await editor.start({});
    const { page } = window;
    const tour = page.locator(".gettingStartedContainer");
    await window.showSideBar();
    await page.getByText("Take the tour").click();
    // The tour is kept open last of all.
    await page.locator(".tab.active .monaco-icon-label:not(.italic)").waitFor();
    await page.locator(".part.sidebar").getByRole("button", { name: "Create a Starter Test File" }).click();
    await window.lens("Run All").waitFor();
    await tour.getByText("Run it", { exact: true }).click();
    await tour.getByText("Run Test File").last().click();
    await window.lens("2 of 2 passed").waitFor();
    await window.treeRow("Names the unit, briefly").click();
    await page.locator(".statusbar").getByText("Ln 11, Col 5").waitFor();
    expect(await tour.getByText("Try a model", { exact: true }).isVisible()).toBe(true);
  });

  test("rows that are selected together are run together, and no others", async () => {
    const { root, window } = await editor.start({
      "bot.js": 'export default () => "ok";',
      "test_cases.json": suiteOf(3, { models: ["./bot.js"] }),
    });
    await window.showSideBar();
    await window.treeRow("Case 0").click();
    await window.treeRow("Case 2").click({ modifiers: ["Control"] });
    await window.treeAction("Case 2", "Run Case");
    await eventually(() => window.treeText()).toContain("1 not run");
    expect(
      storedRows(root)
        .map(({ name }) => name)
        .sort(),
    ).toEqual(["Case 0", "Case 2"]);
  });
});
