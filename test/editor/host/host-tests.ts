import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { startMockServer } from "../../support/mock-server.js";

const { executeCommand } = vscode.commands;

export const HOST_TESTS: Record<string, () => Promise<void>> = {
  async "every command of the manifest is registered"() {
    const declared: { command: string }[] =
      vscode.extensions.getExtension("evallens.evallens")?.packageJSON.contributes.commands;
    const registered = await vscode.commands.getCommands();
    assert.deepEqual(
      declared.filter(({ command }) => !registered.includes(command)),
      [],
    );
  },

  async "a lens that is clicked twice, straight after an edit, runs the edited case once"() {
    const model = await startMockServer(() => "yes");
    try {
      write(".env", `LLM_BASE_URL=${model.url}\nLLM_MODEL=m`);
      const document = await open("unnamed.eval.csv", "prompt,contains\nFirst,yes\nSecond,yes\n");
      await vscode.window.showTextDocument(document, { selection: new vscode.Range(2, 0, 2, 0) });
      const { command, arguments: given = [] } = await lens(document, /\sRun$/, 2);
      const edit = new vscode.WorkspaceEdit();
      edit.insert(document.uri, new vscode.Position(2, 0), "Edited ");
      await vscode.workspace.applyEdit(edit);
      await until(() => document.isDirty || undefined);
      await Promise.all([executeCommand(command, ...given), executeCommand(command, ...given)]);
      assert.deepEqual(
        model.requests.map(({ prompt }) => prompt),
        ["Edited Second"],
      );
      await lens(document, /Passed/, 2);
      await document.save();
    } finally {
      await model.close();
    }
  },

  async "the editor's own model answers a small test file, and is refused a large one"() {
    const asked: string[][] = [];
    const provider = provideModel((messages) => {
      asked.push(messages.flatMap(({ content }) => content.map(describePart)));
      return ["ye", "s"].map((part) => new vscode.LanguageModelTextPart(part));
    });
    const defaults = { system_prompt: "Agree.", criteria: { max_first_token_ms: 600_000 } };
    const suite = (count: number) => {
      const test_cases = Array.from({ length: count }, (_, at) => ({ prompt: `Say ${at}`, expected: "yes" }));
      return JSON.stringify({ models: "vscode/fixture/echo", stream: true, defaults, test_cases }, null, 1);
    };
    const small = await open("small.eval.json", suite(1));
    await executeCommand("evallens.run", small.uri);
    await lens(small, /^1 of 1 passed$/);
    const large = await open("large.eval.json", suite(51));
    await executeCommand("evallens.run", large.uri);
    assert.deepEqual(asked, [["Agree.", "Say 0"]]);
    provider.dispose();
  },

  async "the editor's own model calls tools, and gets their results together in the next message"() {
    const { LanguageModelToolCallPart: Call, LanguageModelTextPart: Text } = vscode;
    const turns: unknown[] = [];
    const provider = provideModel((messages, { tools }) => {
      turns.push({ tools, parts: messages.map(({ content }) => content.map(describePart)) });
      return messages.length > 1 ? [new Text("Shipped.")] : ["A", "B"].map((id) => new Call(id, "order", { id }));
    });
    const parameters = { type: "object", properties: { id: { type: "string" } } };
    const replies = ["A", "B"].map((id) => ({ when: { id }, reply: `${id} has shipped` }));
    const testCase = {
      prompt: "Where are A and B?",
      tools: [{ name: "order", description: "Finds an order.", parameters, replies }],
      criteria: { tool_calls: { name: "order", arguments: { id: "B" } }, contains: "shipped" },
    };
    const file = await open(
      "tools.eval.json",
      JSON.stringify({ models: "vscode/fixture/echo", test_cases: [testCase] }),
    );
    await executeCommand("evallens.run", file.uri);
    await lens(file, /^1 of 1 passed$/);
    provider.dispose();
    const tools = [{ name: "order", description: "Finds an order.", inputSchema: parameters }];
    const asked = ["Where are A and B?"];
    const called = ['A: order {"id":"A"}', 'B: order {"id":"B"}'];
    assert.deepEqual(turns, [
      { tools, parts: [asked] },
      { tools, parts: [asked, called, ["A: A has shipped", "B: B has shipped"]] },
    ]);
  },

  async "the editor's own model gets an image and a schema, unless it cannot see"() {
    const gif = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
    const test_cases = [{ prompt: "What is it?", attachments: gif, output_schema: { type: "object" } }];
    const asked: string[][] = [];
    const provider = provideModel((messages) => {
      asked.push(messages.flatMap(({ content }) => content.map(describePart)));
      return [new vscode.LanguageModelTextPart("{}")];
    });
    for (const [model, passed] of [
      ["echo", 0],
      ["eyes", 1],
    ]) {
      const file = await open(`${model}.eval.json`, JSON.stringify({ models: `vscode/fixture/${model}`, test_cases }));
      await executeCommand("evallens.run", file.uri);
      await lens(file, new RegExp(`^${passed} of 1 passed`));
    }
    provider.dispose();
    const rule = 'Reply with JSON that fits this JSON Schema, and nothing else:\n{"type":"object"}';
    assert.deepEqual(asked, [[rule, "image/gif, 42 bytes", "What is it?"]]);
  },

  async "cases in a file of their own get their lenses and problems there, and their link opens it"() {
    const rows = await open(
      "rows.jsonl",
      '{"prompt": "A", "expected": "a"}\n{"prompt": "B", "criteria": {"regex": "("}}\n',
    );
    const suite = await open("shared.eval.yaml", "test_cases: file://rows.jsonl\n");
    const links = await executeCommand<vscode.DocumentLink[]>("vscode.executeLinkProvider", suite.uri);
    assert.deepEqual(
      links.map(({ target }) => target?.fsPath),
      [rows.uri.fsPath],
    );
    // A table has its lens at the cursor.
    await vscode.window.showTextDocument(rows);
    await lens(rows, /\sRun$/, 0);
    const problem = await until(() =>
      vscode.languages.getDiagnostics(rows.uri).find(({ source }) => source === "EvalLens"),
    );
    assert.equal(problem.range.start.line, 1);
  },

  async "JSON under any name, JSONL and templates have completion"() {
    const offered = async (name: string, text: string) => {
      const document = await open(name, text.replace("|", ""));
      const position = document.positionAt(text.indexOf("|"));
      const list = await executeCommand<vscode.CompletionList>(
        "vscode.executeCompletionItemProvider",
        document.uri,
        position,
      );
      return list.items.map(({ label }) => label);
    };
    assert.ok((await offered("arena.json", '{"test_cases": [{"criteria": {"|"}}]}')).includes("rubric"));
    assert.ok((await offered("lines.eval.jsonl", '{"prompt": "A"}\n{"|"}')).includes("expected"));
    await vscode.workspace.fs.createDirectory(vscode.Uri.file(pathOf("templates")));
    assert.ok((await offered("templates/t.json", '{"system_prompt": "", "|"}')).includes("evaluation_criteria"));
  },
};

/** Gives the editor the models `vscode/fixture/echo` and, for images, `vscode/fixture/eyes`. */
function provideModel(
  answer: (
    messages: readonly vscode.LanguageModelChatRequestMessage[],
    options: vscode.ProvideLanguageModelChatResponseOptions,
  ) => vscode.LanguageModelResponsePart[],
): vscode.Disposable {
  const limits = { maxInputTokens: 999, maxOutputTokens: 99, capabilities: { toolCalling: true } };
  return vscode.lm.registerLanguageModelChatProvider("fixture", {
    provideLanguageModelChatInformation: () => [
      { id: "echo", name: "Echo", family: "echo", version: "1", ...limits },
      { id: "eyes", name: "Eyes", family: "eyes", version: "1", ...limits, capabilities: { imageInput: true } },
    ],
    async provideLanguageModelChatResponse(_model, messages, options, progress) {
      for (const part of answer(messages, options)) progress.report(part);
    },
    provideTokenCount: async () => 1,
  });
}

function describePart(part: unknown): string {
  if (part instanceof vscode.LanguageModelToolCallPart)
    return `${part.callId}: ${part.name} ${JSON.stringify(part.input)}`;
  if (part instanceof vscode.LanguageModelToolResultPart) return `${part.callId}: ${part.content.map(describePart)}`;
  if (part instanceof vscode.LanguageModelDataPart) return `${part.mimeType}, ${part.data.length} bytes`;
  return (part as vscode.LanguageModelTextPart).value;
}

const pathOf = (name: string) => join(vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? "", name);
const write = (name: string, text: string) => writeFileSync(pathOf(name), text);

async function open(name: string, text: string): Promise<vscode.TextDocument> {
  write(name, text);
  return (await vscode.window.showTextDocument(vscode.Uri.file(pathOf(name)), { preview: false })).document;
}

function lens({ uri }: vscode.TextDocument, title: RegExp, line = 0): Promise<vscode.Command> {
  return until(async () => {
    const lenses = await executeCommand<vscode.CodeLens[]>("vscode.executeCodeLensProvider", uri, 99);
    return lenses.find(({ command, range }) => range.start.line === line && title.test(command?.title ?? ""))?.command;
  });
}

async function until<Found>(look: () => Found | undefined | Promise<Found | undefined>): Promise<Found> {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await setTimeout(50)) {
    const found = await look();
    if (found !== undefined) return found;
  }
  throw new Error(`Gave up waiting for ${look}`);
}
