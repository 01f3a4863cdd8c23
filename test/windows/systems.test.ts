import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { startMockServer } from "../support/mock-server.js";
import { runCli } from "../support/run-cli.js";
import { writeFiles } from "../support/temp-folder.js";
import { LACKS_WINE, runsOf, windowsFolder } from "../support/wine.js";

const TEXT = 'Grüße, 世界 & "%PATH%"\nsecond line';
const echoing = (...models: unknown[]) => ({ models, test_cases: [{ prompt: TEXT, criteria: { equals: TEXT } }] });
const ECHO_PY = "import sys\nprint(sys.stdin.read())\n";

describe.skipIf(LACKS_WINE)("on Windows", { timeout: 120_000 }, () => {
  test("functions and commands get and give any text, and Linux takes their results as current", async () => {
    const { root, cli } = windowsFolder({
      "a.eval.json": echoing(
        { function: ".\\app\\bot.ts#answer", depends_on: ["app\\*.TXT"] },
        "app/bot.mjs",
        "app\\bot.py",
        "exec:python3 app/echo.py",
        { name: "batch", command: ["app\\echo.cmd"] },
      ),
      "app/bot.ts": 'import { same } from "./same";\r\nexport const answer = (text: string) => same(text);\r\n',
      "app/same.ts": "export const same = <T>(value: T) => value;",
      "app/bot.mjs": 'await import("./more.mjs");\nexport default (text) => text;',
      "app/more.mjs": "",
      "app/bot.py": "def answer(text):\n    print(text)\n    return text + open('app/empty.txt').read()\n",
      "app/empty.txt": "",
      "app/echo.py": ECHO_PY,
      "app/echo.cmd": "@node app\\echo.js\r\n",
      "app/echo.js": "process.stdin.pipe(process.stdout);",
    });
    const runs = runsOf(await cli("a.eval.json --json"));
    expect(runs.map(({ model, results }) => [model, results[0]?.model_answer])).toEqual(
      ["app/bot.ts#answer", "app/bot.mjs", "app/bot.py", "exec:python3 app/echo.py", "batch"].map((name) => [
        name,
        TEXT,
      ]),
    );
    expect(await runCli(root, ["baseline", "a.eval.json"])).toMatchObject({ code: 0, stderr: "" });
  });

  test("Python comes from the workspace's virtual environment, also where a file names it as Linux does", async () => {
    const { cli, node } = windowsFolder({
      "a.eval.json": {
        models: ["bot.py", "exec:.venv/bin/python bot.py"],
        test_cases: [{ prompt: "Where?", criteria: { contains: ".venv" } }],
      },
      "bot.py":
        "import sys\ndef answer(_):\n    return sys.prefix\nif __name__ == '__main__':\n    print(sys.prefix)\n",
    });
    const make = 'child_process.execFileSync("python", ["-m", "venv", "--without-pip", ".venv"], { stdio: "pipe" })';
    expect(await node("-e", make)).toMatchObject({ code: 0 });
    expect(runsOf(await cli("a.eval.json --json"))).toHaveLength(2);
  });

  test("a file that Python looked for outdates its results by appearing", async () => {
    const { root, cli } = windowsFolder({
      "a.eval.json": echoing("bot.py"),
      "bot.py": "import os\ndef answer(text):\n    return 'no' if os.path.exists('extra.md') else text\n",
    });
    runsOf(await cli("a.eval.json --json"));
    writeFiles(root, { "extra.md": "" });
    const outcome = await runCli(root, ["baseline", "a.eval.json"]);
    expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining("extra.md") });
  });

  test("a reply in the console's code page is an error, and no wrong answer", async () => {
    const { cli } = windowsFolder({
      "a.eval.json": echoing("exec:bot.cmd"),
      "bot.cmd": Buffer.from("@echo Gr\x81\xe1e\r\n", "latin1"),
    });
    const [run] = runsOf(await cli("a.eval.json --json"), 3);
    expect(run?.results[0]?.error?.message).toContain("not UTF-8");
  });

  test("the shell's variable wins over one of .env in another letter case", async () => {
    const { cli } = windowsFolder({
      ".env": "MY_REGION=file\r\nPATH=C:\\nowhere\r\n",
      "a.eval.json": {
        models: ["exec:node -p process.env.MY_REGION"],
        test_cases: [{ prompt: "Which?", criteria: { equals: "shell" } }],
      },
    });
    expect(runsOf(await cli("a.eval.json --json", { my_region: "shell" }))).toHaveLength(1);
  });

  /** Each app starts a process that holds a request open for as long as it lives, and then hangs. */
  async function hangingApps(...models: string[]) {
    const ended: Promise<unknown>[] = [];
    const server = await startMockServer((_, response) => void ended.push(once(response, "close")));
    onTestFinished(server.close);
    const folder = windowsFolder({
      "a.eval.json": { models, test_cases: [{ prompt: "Hello", criteria: { contains: "Hi" } }] },
      "hold.js": `require("http").get("${server.origin}/hold");`,
      "bot.js": 'module.exports = () => require("child_process").execSync("node hold.js");',
      "bot.py": "import subprocess\ndef answer(_):\n    subprocess.run('node hold.js', shell=True)\n",
      "bot.cmd": "@node hold.js\r\n",
    });
    return { ...folder, ended };
  }

  test("a system that hangs is ended with all that it started, though taskkill fails", async () => {
    const { cli, ended } = await hangingApps("bot.js", "bot.py", "exec:bot.cmd");
    const runs = runsOf(await cli("a.eval.json --json", { REQUEST_TIMEOUT: "12" }), 3);
    expect(runs.map(({ results }) => results[0]?.error)).toMatchObject(
      Array(3).fill({ message: expect.stringContaining("Timed out") }),
    );
    expect(await Promise.all(ended)).toHaveLength(3);
  });

  test("Python and all that it started end when the run is killed", async () => {
    const { start, ended } = await hangingApps("bot.py");
    const { child } = start("a.eval.json");
    await expect.poll(() => ended.length, { timeout: 50_000 }).toBe(1);
    child.kill("SIGKILL");
    expect(await Promise.all(ended)).toHaveLength(1);
  });
});
