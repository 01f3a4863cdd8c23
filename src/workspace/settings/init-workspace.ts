import { appendFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EXAMPLE_MODEL } from "../../targets/models/defaults.js";
import type { Workspace } from "../workspace.js";
import { SETTINGS, type Setting } from "./settings.js";

/** Writes a starter that runs with no key, and a template for `.env`. A file that is there already is `kept` as it is. */
export function initWorkspace({ root, files }: Pick<Workspace, "root" | "files">) {
  const testFile = join(root, "test_cases.json");
  const starter = { [testFile]: STARTER_CASES, [join(root, "bot.ts")]: STARTER_BOT };
  // The starter's cases fit only the starter's bot, so with a bot of the user's own they name no target.
  if (existsSync(join(root, "bot.ts"))) starter[testFile] = STARTER_CASES.replace(/ {2}"models".*\n/, "");
  const wanted = {
    ...(existsSync(testFile) ? { [testFile]: "" } : starter),
    [join(root, ".env.template")]: envTemplate(),
  };
  const kept = Object.keys(wanted).filter((path) => existsSync(path));
  const written = Object.keys(wanted).filter((path) => !kept.includes(path));
  mkdirSync(root, { recursive: true });
  for (const path of written) writeFileSync(path, wanted[path] ?? "", { flag: "wx" });

  const ignoreFile = join(root, ".gitignore");
  const ignored = existsSync(ignoreFile) ? files.read(ignoreFile) : "";
  if (existsSync(join(root, ".git")) && !/^\/?\*?\.env\*?\s*$/m.test(ignored)) {
    appendFileSync(ignoreFile, `${ignored === "" || ignored.endsWith("\n") ? "" : "\n"}.env\n`);
    written.push(ignoreFile);
  }
  return { testFile, written, kept };
}

function envTemplate(): string {
  const settings = Object.values<Setting>(SETTINGS).map(
    (setting) => `# ${setting.description}\n# ${setting.variable}=${setting.default ?? ""}\n`,
  );
  return [ENV_KEYS, ...settings].join("\n");
}

const ENV_KEYS = `# Copy this file to .env, which must stay out of version control, and set what you need.

# For openai/… and for model names with no prefix.
OPENAI_API_KEY=
# OPENAI_BASE_URL=https://api.openai.com/v1

# For LLM_BASE_URL, below.
# LLM_API_KEY=

# Every other provider has NAME_API_KEY and NAME_BASE_URL. Local servers need no key.
# PULZE_API_KEY=
# PULZE_BASE_URL=https://api.pulze.ai/v1
# ANTHROPIC_API_KEY=
# AZURE_OPENAI_API_KEY=
# AZURE_OPENAI_BASE_URL=https://NAME.openai.azure.com/openai/v1
`;

const STARTER_CASES = `{
  "models": ["./bot.ts#answer"],
  "test_cases": [
    {
      "name": "Converts kilometres",
      "prompt": "What is 10 km in miles?",
      "criteria": {
        "numeric_close": { "value": 6.21, "tolerance": 0.02 }
      }
    },
    {
      "name": "Names the unit, briefly",
      "prompt": "What is 2 kg in pounds?",
      "criteria": {
        "contains": ["4.4", "pounds"],
        "max_length": 200
      }
    }
  ]
}
`;

const STARTER_BOT = `// A unit converter to try EvalLens on. Call your own app here, or put a model such as
// "${EXAMPLE_MODEL}" or "ollama/llama3.2" under "models" in test_cases.json.
const CONVERSIONS: Record<string, { unit: string; factor: number }> = {
  km: { unit: "miles", factor: 0.621371 },
  kg: { unit: "pounds", factor: 2.204623 },
};

export function answer(question: string): string {
  const [, amount, from = ""] = /([\\d.]+)\\s*(km|kg)\\b/.exec(question) ?? [];
  const to = CONVERSIONS[from];
  if (!to) return "I can convert km and kg.";
  return \`That is \${(Number(amount) * to.factor).toFixed(2)} \${to.unit}.\`;
}
`;
