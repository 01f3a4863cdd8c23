import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Check, type ScoreContext, toScoreEntry } from "../../core/scorer.js";
import type { Case } from "../../core/suite.js";
import { completionsAt } from "./completions.js";
import { type Guide, guideAt } from "./guide.js";
import { cursorInJson, cursorInYaml } from "./key-at.js";

export { templateProblems } from "../../formats/templates/read-template.js";
export { looksLikeTemplate } from "../../formats/templates/template.js";
export { fixesOf } from "./quick-fixes.js";

export interface Typing {
  text: string;
  /** `json`, `jsonc`, `jsonl` or `yaml`. */
  syntax: string;
  /** The cursor. All three count from 0. */
  line: number;
  column: number;
  offset: number;
}

/** What may be written at the cursor, and what the key under it means. */
export async function helpAt(kind: "test-file" | "template", typing: Typing) {
  const { text, syntax, line, column, offset } = typing;
  const lines = syntax === "yaml" || syntax === "jsonl" ? text.split(/\r?\n/) : [];
  const cursor =
    syntax === "yaml"
      ? cursorInYaml(lines, line, column)
      : syntax === "jsonl"
        ? cursorInJson(lines[line] ?? "", column)
        : cursorInJson(text, offset);
  const root: Guide = JSON.parse(await readFile(join(DIST_DIR, `${kind}.schema.json`), "utf8"));
  const within = syntax === "jsonl" ? ["test_cases", 0] : typeof cursor.path[0] === "number" ? ["test_cases"] : [];
  const guide = guideAt(root, [...within, ...cursor.path]);
  return {
    completions: () => completionsAt(typing, cursor, root, guide),
    description: cursor.key && guideAt(guide, [cursor.key])?.description,
  };
}

/**
 * Says which useless replies would pass every check of a case. It makes no call and runs none of the user's code, so
 * it has nothing to say of a case with a judge or a script.
 */
export async function findWeakness(testCase: Case): Promise<string | undefined> {
  const checks = testCase.checks?.filter(({ weight }) => weight !== 0) ?? [];
  if (testCase.invalid !== undefined || checks.length === 0 || testCase.turns) return undefined;
  if (checks.some(({ graders, runsCode }) => graders?.length || runsCode)) return undefined;

  // Each kind is tried in two wordings, so a case that asks for just that, such as a refusal, gets no hint.
  const useless = {
    "an empty reply": ["", "."],
    "an echo of the prompt": [testCase.input, `You asked: ${testCase.input}`],
    "a refusal": ["I'm sorry, but I can't help with that.", "Unfortunately this request must be declined."],
  };
  const passing: string[] = [];
  for (const [kind, [one = "", another = ""]] of Object.entries(useless)) {
    if ((await passes(testCase, checks, one)) && (await passes(testCase, checks, another))) passing.push(kind);
  }
  if (passing.length === 0) return undefined;
  const last = passing.pop();
  const kinds = passing.length > 0 ? `${passing.join(", ")} or ${last}` : last;
  return `These criteria would pass ${kinds}. Check for something that only a good answer has.`;
}

/** With no call and none of the user's code: a check that needs either fails. */
export async function passes(testCase: Case, checks: Check[], output: string): Promise<boolean> {
  const refuse = () => Promise.reject(new Error("Nothing is called for a hint."));
  const reply = { output, tool_calls: [], tokens: null, cost_usd: 0, latency_ms: 0 };
  const context: ScoreContext = { reply, ask: refuse, runScript: refuse };
  try {
    for (const { scorer } of checks) {
      if (!toScoreEntry(await scorer(testCase, output, context)).passed) return false;
    }
    return true;
  } catch {
    return false;
  }
}
