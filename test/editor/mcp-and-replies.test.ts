import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, mockModel, sharedEditor } from "../support/editor-journey.js";
import { writeFiles } from "../support/temp-folder.js";

/** Calls a tool of the server as agent mode does, through the editor's own client, and writes down the answer. */
const AGENT = `
const vscode = require("vscode");
exports.activate = () =>
  vscode.commands.registerCommand("agent.work", async () => {
    const find = () => vscode.lm.tools.find((tool) => tool.name.endsWith("run_tests"));
    // A server is running a moment before the editor knows its tools.
    while (!find()) await new Promise((resolve) => setTimeout(resolve, 50));
    const { name } = find();
    const { content } = await vscode.lm.invokeTool(name, { input: { file: "shop.eval.yaml" } });
    vscode.window.showInformationMessage(content.map((part) => part.value).join(""), { modal: true });
  });`;

const NOTE = "Welcome aboard, Sam!\nWe are glad to have you. Write to us at any time.";

const SUITE = `# Notes for new customers
test_cases:
  - name: Welcome
    prompt: Write a welcome note for Sam # no check yet
    review: true

  - name: Goodbye
    prompt: Write a goodbye note for Sam
    criteria: { review: true }
`;

describe.skipIf(!HAS_EDITOR)("in the editor", () => {
  const editor = sharedEditor({ settings: { "chat.disableAIFeatures": false } });

  it("the MCP server is listed and starts, and an agent's run uses the stored key and shows in the file", async () => {
    const model = await mockModel(() => "Paris");
    const root = editor.folder(
      {
        ".env": model.env.replace(/LLM_API_KEY.*\n/, ""),
        "shop.eval.yaml": "test_cases:\n  - { name: Capital, prompt: Capital of France?, expected: Paris }\n",
      },
      "with-agent",
    );
    const companion = editor.folder({ "main.js": AGENT }, "agent");
    const contributes = { commands: [{ command: "agent.work", title: "Agent: Work" }] };
    const manifest = { name: "agent", publisher: "test", version: "1.0.0", engines: { vscode: "^1.110.0" } };
    writeFiles(companion, { "package.json": { ...manifest, main: "main.js", contributes } });
    const window = await editor.open(root, join(root, "shop.eval.yaml"), companion);
    await window.command("EvalLens: Set API Key…");
    await window.pick("Default endpoint");
    await window.type("API key for", "key-in-secret-storage");

    await window.command("MCP: List Servers");
    await window.quickPickRow("EvalLens").waitFor();
    await window.pick("EvalLens");
    await window.pick("Start Server");
    await eventually(async () => {
      await window.command("MCP: List Servers");
      return window.quickPickRow("EvalLens").innerText();
    }).toContain("Running");
    await window.screenshots("mcp-listed");

    await window.command("Agent: Work");
    await window.page.locator(".monaco-dialog-box").waitFor();
    await window.screenshots("mcp-asked");
    await window.page.locator(".monaco-dialog-box .monaco-button:not(.secondary)").first().click();
    await window.message(/1 of 1 passed.*Cap: \$0 of \$1\.00 spent/s).waitFor();
    await window
      .lens(/Passed/)
      .first()
      .waitFor();
    await window.screenshots("mcp-ran");
    expect(model.requests.at(-1)?.headers.authorization).toBe("Bearer key-in-secret-storage");
  });

  it("one key accepts a reply or rejects it, in the test file, and Undo takes that back", async () => {
    const model = await mockModel(({ body, prompt }) =>
      body.model === "judge" ? '{"reason": "It names nobody", "pass": false}' : /welcome/.test(prompt) ? NOTE : "Bye.",
    );
    const saved = `\uFEFF${SUITE.replaceAll("\n", "\r\n")}`;
    const files = { ".env": `${model.env}DEFAULT_RATER_MODEL=judge\n`, "shop.eval.yaml": saved };
    const { root, window } = await editor.start(files, "shop.eval.yaml");
    const onDisk = () => readFileSync(join(root, "shop.eval.yaml"), "utf8");
    const open = async (name: string) => {
      await window.panel.locator(".case-row", { hasText: name }).click();
      await window.panel.locator(".detail h2", { hasText: name }).waitFor();
      await window.panel.getByRole("button", { name: "Accept as Reference" }).waitFor();
    };
    await window.command("EvalLens: Run Test File");
    await window.lens(/2 waiting for review/).waitFor();
    await window.showSideBar();
    await eventually(() => window.treeText()).toMatch(/\[eye\] Welcome: Waiting for review/);
    await open("Welcome");
    await window.screenshots("review-waiting");

    await window.page.keyboard.press("a");
    await window.lens(/Passed.*stored\sreply/).waitFor();
    const reference = `    expected: |-\n${NOTE.replace(/^/gm, "      ")}\n    criteria:\n      as_good_as: true\n`;
    const accepted = saved.replace("    review: true\r\n", reference.replaceAll("\n", "\r\n"));
    expect(onDisk()).toBe(accepted);
    expect(model.requests).toHaveLength(2);

    await window.panel.getByRole("button", { name: "Close", exact: true }).click();
    await open("Goodbye");
    await window.page.keyboard.press("r");
    await window.type("What must a good reply do?", "Names the customer");
    await window.lens(/Failed.*stored\sreply/).waitFor();
    expect(onDisk()).toBe(accepted.replace("{ review: true }", '{ rubric: "Names the customer" }'));
    expect(model.requests.filter(({ body }) => body.model === "shop-model")).toHaveLength(2);
    await window.screenshots("review-decided");

    await window.code("Notes for new").click();
    for (const key of ["Control+z", "Control+z", "Control+s"]) await window.page.keyboard.press(key);
    await eventually(onDisk).toBe(saved);
  });
});
