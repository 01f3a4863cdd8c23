// `npm run pictures` takes media/editor.png and the walkthrough's pictures from the packaged extension, on samples/.
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { startEditor } from "./editor.js";
import { compareWithSecondBot, copySamples } from "./editor-samples.js";
import { PROJECT } from "./paths.js";

const editor = await startEditor({
  scale: 1.5,
  settings: {
    "editor.fontSize": 13,
    "editor.fontFamily": "'JetBrains Mono', monospace",
    "editor.hover.above": false,
    "breadcrumbs.enabled": false,
    "editor.stickyScroll.enabled": false,
    "editor.renderLineHighlight": "none",
    "editor.occurrencesHighlight": "off",
  },
  services: ({ path }) =>
    path === "/ollama/v1/models"
      ? { json: { data: [{ id: "llama3.2" }, { id: "qwen3:8b" }] } }
      : { status: 404, json: {} },
});
try {
  const root = copySamples(editor.newFolder("samples"));
  const window = await editor.open(root, { file: join(root, "test_cases.json") });
  const { page } = window;
  const picture = async (
    name: string,
    part: Locator,
    size: { width: number; height: number },
    pose?: () => Promise<unknown>,
  ) => {
    for (const theme of ["light", "dark"] as const) {
      await window.settleIn(theme);
      await pose?.();
      const { x = 0, y = 0, width = 0 } = (await part.boundingBox()) ?? {};
      await page.screenshot({
        path: join(PROJECT, `media/walkthrough/${name}-${theme}.png`),
        animations: "disabled",
        clip: { x, y, ...size, width: Math.min(width, size.width) },
      });
    }
  };
  const text = page.locator(".editor-instance").first();
  const showReason = () => window.hoverOn('"refund"', "Missing");

  await window.lens("bot.ts#answer").waitFor();
  await picture("file", text, { width: 640, height: 440 });
  await window.command("EvalLens: Select Model…");
  await window.quickPickRow("ollama/llama3.2").waitFor();
  await page.mouse.move(0, 0);
  await picture("model", page.locator(".quick-input-widget"), { width: 640, height: 181 });
  await page.keyboard.press("Escape");

  await window.showSideBar();
  await window.lens("Run All").click();
  await window.lens("7 of 8 passed").waitFor();
  await page.setViewportSize({ width: 1920, height: 960 });
  await window.treeRow("test_cases.json").locator(".monaco-tl-twistie").click();
  await window.treeAction("retrieval.eval.yaml", "Run Test File");
  await window.treeAction("test_cases.json", "Run Test File");
  await page.waitForTimeout(5000);
  await picture("failure", text, { width: 790, height: 490 }, showReason);
  await page.screenshot({ path: join(PROJECT, "media/editor.png"), animations: "disabled" });

  await compareWithSecondBot(window);
  await window.command("Notifications: Clear All Notifications");
  await picture("compare", page.locator("iframe.webview:visible"), { width: 790, height: 620 });
} finally {
  await editor.close();
}
