import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { EXAMPLE_MODEL } from "../../src/targets/models/defaults.js";
import { examplesIn } from "../support/manual.js";
import { connectAgent } from "../support/mcp-client.js";
import { startMockServer } from "../support/mock-server.js";
import { PROJECT } from "../support/paths.js";
import { runNode } from "../support/run-cli.js";
import { writeFiles } from "../support/write-files.js";

const root = mkdtempSync(join(tmpdir(), "evallens-installed-"));
const npm = (cwd: string, ...args: string[]) =>
  execFileSync("npm", args, { cwd, encoding: "utf8", shell: process.platform === "win32" });
const examples = ["docs/library.md", "docs/benchmarks.md"].flatMap((page) =>
  examplesIn(page, "ts").map(({ code }) => code),
);
let packed: string[];

beforeAll(() => {
  // Packing runs `prepare`, which would rebuild dist/ under the other tests, so a copy without it is packed.
  const source = join(root, "source");
  for (const name of ["dist", "docs", "src", ".npmignore", "README.md", "LICENSE"])
    cpSync(join(PROJECT, name), join(source, name), { recursive: true });
  writeFiles(source, {
    "package.json": { ...JSON.parse(readFileSync(join(PROJECT, "package.json"), "utf8")), scripts: {} },
  });
  const [{ filename, files }] = Object.values<{ filename: string; files: { path: string }[] }>(
    JSON.parse(npm(source, "pack", "--json")),
  ) as [never];
  packed = (files as { path: string }[]).map(({ path }) => path);
  writeFiles(root, { "package.json": { private: true } });
  npm(root, "install", "--prefer-offline", "--no-audit", "--no-fund", join(source, filename));
});
afterAll(() => rmSync(root, { recursive: true, force: true }));

describe("the package, installed outside the checkout", () => {
  it("holds no source and no extension", () => {
    expect(packed).toEqual(expect.arrayContaining(["dist/cli.js", "dist/THIRD-PARTY-NOTICES.txt"]));
    expect(packed.filter((path) => /^src\/|^dist\/extension/.test(path))).toEqual([]);
  });

  it("runs a TypeScript system from its command", () => {
    npm(root, "exec", "--no", "evallens", "init");
    expect(npm(root, "exec", "--no", "evallens", "test_cases.json")).toContain("2 of 2 passed");
  });

  it("takes the official MCP client through a whole loop, with a function that prints", async () => {
    const app = join(root, "app");
    const file = "shop.eval.yaml";
    const bot = (days: number) =>
      `export default (input: string) => { console.log("asked"); process.stdout.write("{"); return /refund/.test(input) ? "Within ${days} days" : "Hello"; };`;
    writeFiles(app, {
      "bot.ts": bot(14),
      [file]:
        "models: [./bot.ts]\ntest_cases:\n  - { id: refund, prompt: A refund?, contains: 30 days }\n  - { id: hi, prompt: Hi, expected: Hello }\n",
    });
    const { call } = await connectAgent(app, { cli: join(root, "node_modules/evallens/dist/cli.js") });
    expect(await call("run_tests", { file })).toContain("1 of 2 passed");
    expect(await call("read_failures", { file })).toMatch(
      /^"refund" failed .*shop\.eval\.yaml:3.*Within 14 days.*30 days/s,
    );
    writeFiles(app, { "bot.ts": bot(30) });
    expect(await call("compare_runs", { file })).toMatch(/^ERROR The results are out of date/);
    expect(await call("run_tests", { file, which: "changed" })).toContain("2 of 2 passed");
    expect(await call("compare_runs", { file })).toMatch(
      /no regression.*1 fixed.*Chance could explain that.*fixed: "refund"/s,
    );

    await call("add_case", { file, case: { id: "bye", prompt: "Bye", expected: "Goodbye" } });
    expect(await call("run_tests", { file })).toMatch(/0 of 1 passed.*The whole file now: 2 passed, 1 failed/s);
    expect(await call("compare_runs", { file })).toContain("Cases: 1 added.");
  });

  it("runs the manual's examples as ES modules and as CommonJS, and they type-check as both", async () => {
    const server = await startMockServer(() => "Hello!");
    onTestFinished(server.close);
    const asCommonJs = (code: string) => code.replace(/^(import [^\n]*\n)(.*)/s, "$1void (async () => {$2\n})();");
    writeFiles(root, {
      "tsconfig.json": {
        compilerOptions: { strict: true, module: "nodenext", target: "es2022", types: [] },
        include: ["*.mts", "*.cts"],
      },
      ...Object.fromEntries(
        examples.flatMap((code, at) => [
          [`example${at}.mts`, code],
          [`example${at}.cts`, asCommonJs(code)],
        ]),
      ),
      "mistake.mts":
        'import { runTests } from "evallens";\n// @ts-expect-error\nawait runTests([{ prompt: "a", criteria: { max_length: "short" } }]);',
    });
    expect(await runNode(root, [join(PROJECT, "node_modules/typescript/bin/tsc")])).toMatchObject({
      code: 0,
      stdout: "",
    });
    for (const ending of ["mjs", "cjs"]) {
      const env = { OPENAI_BASE_URL: server.url, OPENAI_API_KEY: "sk-for-the-test" };
      expect((await runNode(root, [`example0.${ending}`], env)).stdout).toMatch(/^false \[.*scorer: 'exact'.*drop: 1/s);
      expect((await runNode(root, [`example1.${ending}`], env)).stdout).toMatch(/1 of 1 passed.*\npassed\n$/s);
      expect(await runNode(root, [`example2.${ending}`], env)).toMatchObject({ code: 0 });
      expect(
        (await runNode(root, ["node_modules/evallens/dist/cli.js", "leaderboard", "--benchmark", "quiz"])).stdout,
      ).toContain(EXAMPLE_MODEL);
    }
  }, 120_000);
});
