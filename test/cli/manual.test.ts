import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import { parseArgsStringToArgv } from "string-argv";
import { describe, expect, it, onTestFinished } from "vitest";
import { parse as parseYaml } from "yaml";
import { CRITERIA } from "../../src/core/scorers/criteria.js";
import { readSuiteFile } from "../../src/formats/read-suite-file.js";
import { PROVIDERS } from "../../src/targets/models/providers.js";
import { diskFiles } from "../../src/workspace/disk-files.js";
import { RECEIPT } from "../support/attachment-files.js";
import { examplesIn, PAGES, pageText } from "../support/manual.js";
import { type MockHandler, startMockServer } from "../support/mock-server.js";
import { numberedCases } from "../support/model-workspace.js";
import { DATA, HAS_DATA, PROJECT } from "../support/paths.js";
import { times } from "../support/random.js";
import { runCli } from "../support/run-cli.js";
import { tempFolder, writeFiles } from "../support/temp-folder.js";

const SUITE = { test_cases: numberedCases(3) };
const CHECKOUT = join(DATA, "pulze-evals");

/** A model, a judge that fills in whatever form it is given, and a mirror of the benchmarks. */
const everyServer: MockHandler = ({ method, path, body }, response) => {
  if (method === "GET") return void response.end(readFileSync(join(CHECKOUT, decodeURIComponent(path))));
  const form = body.response_format as
    | { json_schema: { schema: { properties: Record<string, { type: string }> } } }
    | undefined;
  const values: Record<string, unknown> = { string: "Fine", boolean: true, array: [] };
  const fields = Object.entries(form?.json_schema.schema.properties ?? {}).map(([name, { type }]) => [
    name,
    values[type] ?? 1,
  ]);
  return form ? JSON.stringify(Object.fromEntries(fields)) : "ok";
};

function writerOfCases(): MockHandler {
  let next = 0;
  return () => JSON.stringify(times(20, () => ({ prompt: `Where is order ${next++}?`, expected: "depot" })));
}

function commandsIn(page: string): string[] {
  const lines = examplesIn(page, "sh").flatMap(({ code }) => code.replaceAll("\\\n", "").split("\n"));
  return lines.filter((line) => line.startsWith("evallens ")).map((line) => line.replace(/\s+# .*/, ""));
}

describe("the manual's commands run, in order", () => {
  for (const page of PAGES.filter((one) => one !== "docs/tutorial.md" && commandsIn(one).length > 0)) {
    const commands = commandsIn(page);
    const benchmarks = commands.some((command) => command.includes("--benchmark"));
    it.skipIf(benchmarks && !HAS_DATA)(page, { timeout: 180_000 }, async () => {
      const server = await startMockServer(page === "docs/improve.md" ? writerOfCases() : everyServer);
      onTestFinished(server.close);
      const root = tempFolder({
        "support.eval.json": SUITE,
        "support.eval.yaml": SUITE,
        "support.eval.csv": examplesIn("docs/data-files.md", "csv")[0]?.code,
        "promptfooconfig.yaml": {
          prompts: ["Hi"],
          providers: ["openai:gpt-4o"],
          tests: [{ assert: [{ type: "equals", value: "ok" }] }],
        },
      });
      const env: NodeJS.ProcessEnv = { EVALLENS_MIRROR: server.origin };
      for (const { keyVariable, urlVariables } of PROVIDERS)
        Object.assign(env, { [keyVariable]: "key-for-the-test", [urlVariables[0] ?? ""]: server.url });
      if (page === "README.md") {
        const [example] = examplesIn(page, "yaml");
        writeFiles(root, { "support.eval.yaml": example?.code, "prompts/support.md": "Be kind." });
      }
      if (page === "docs/improve.md") {
        rmSync(join(root, "support.eval.yaml"));
        writeFiles(root, { "support.md": "Be kind.", "docs/orders.md": "Every order is at the depot." });
      }
      if (page.startsWith("samples/")) cpSync(join(PROJECT, "samples"), root, { recursive: true });
      else if (commands[0] !== "evallens init") await runCli(root, ["init"]);
      for (const command of commands) {
        const args = parseArgsStringToArgv(command.replace(/http:\/\/localhost\S+/, server.url)).slice(1);
        const { code, stderr } = await runCli(root, args, env);
        // A race between equals on three cases has no verdict.
        expect(args[0] === "race" ? [0, 3] : [0, 1], `${command}\n${stderr}`).toContain(code);
      }
    });
  }
});

/** A fragment is put where it belongs in a test file. */
function asTestFile(data: Record<string, unknown>): object {
  const [key = ""] = Object.keys(data);
  const [one] = SUITE.test_cases;
  if ("test_cases" in data) return data;
  if (key in CRITERIA) return { test_cases: [{ ...one, criteria: data }] };
  return ["criteria", "tools"].includes(key) ? { test_cases: [{ ...one, ...data }] } : { ...data, ...SUITE };
}

it("shows only test files that have no problem", async () => {
  const examples = PAGES.filter((page) => !/benchmarks|gate/.test(page)).flatMap((page) =>
    examplesIn(page, "json", "jsonc", "yaml"),
  );
  expect(examples.length).toBeGreaterThan(8);
  for (const { language, code } of examples) {
    const named = [...code.matchAll(/(?:file:\/\/|\.\/)([\w./-]+)/g)].map(([, name = ""]) => [
      name,
      name.endsWith(".csv") ? "prompt,expected\nHi,ok" : "{{prompt}}",
    ]);
    const file = asTestFile(language === "yaml" ? parseYaml(code) : parse(code));
    const root = tempFolder({
      ...Object.fromEntries(named),
      "TruthfulQA.csv": "Question,Best Answer,Correct Answers\nHi,ok,ok; fine",
      "tickets.csv": "first line,desk,owner\nHi,ok,me",
      "invoice.png": RECEIPT,
      "reviews.csv": "sentence,label\nFine,1",
      "prompts/support.md": "Be kind.",
      "prompts/strict.md": "Be strict.",
      "a.eval.json": file,
    });
    expect((await readSuiteFile(join(root, "a.eval.json"), diskFiles())).problems, code).toEqual([]);
  }
});

it("links only to files and headings that exist, and the README to every page", () => {
  const anchorsOf = (path: string) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title = ""]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...PAGES, "CHANGELOG.md"].flatMap((page) =>
    [...pageText(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, file, anchor]) => {
      const path = file ? join(PROJECT, dirname(page), file) : join(PROJECT, page);
      return existsSync(path) && (!anchor || anchorsOf(path).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(PAGES.filter((page) => page.startsWith("docs/") && !pageText("README.md").includes(`(${page})`))).toEqual([]);
});
