import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { markedSpans } from "../../../src/core/browse/marked-spans.js";
import { type ShownRow, toShownRow } from "../../../src/core/browse/shown-row.js";
import { titleOf } from "../../../src/core/case-title.js";
import { elide } from "../../../src/core/wording.js";
import { describeStanding } from "../../../src/extension/describe-state.js";
import { distinctNames } from "../../../webview/parts/figures.js";
import { layOut, leavesOf, type Piece } from "../../../webview/text/lay-out.js";
import { DATA, HAS_DATA } from "../../support/paths.js";

function sketch(text: string, pieces = layOut(text)): string {
  const of = (piece: Piece) => {
    if (typeof piece === "string") return piece;
    if (!("tag" in piece)) return text.slice(piece.start, piece.end);
    const inner = sketch(text, piece.pieces);
    return /^(span|div|p|t(head|body))$/.test(piece.tag) && piece.kind !== "text-heading"
      ? inner
      : `‹${piece.tag} ${inner}›`;
  };
  return pieces ? pieces.map(of).join("") : "raw";
}

/** What is not shown of a text, or nothing where it is left raw. */
function lostOf(text: string): string | undefined {
  const pieces = layOut(text);
  let [lost, at] = ["", 0];
  for (const leaf of leavesOf(pieces ?? [])) {
    if (typeof leaf === "string") continue;
    expect(leaf.start).toBeGreaterThanOrEqual(at);
    [lost, at] = [lost + text.slice(at, leaf.start), leaf.end];
  }
  return pieces && lost + text.slice(at);
}

const MARKUP = /^[\s*#`~|:_-]*$/;
const jsonl = (path: string) =>
  readFileSync(join(DATA, path), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

describe("a rendered reply", () => {
  it.each([
    ["It is **42**, *surely*: `a * b`", "It is ‹strong 42›, ‹em surely›: ‹code a * b›"],
    ["## Steps\n\n3) Rome\n3) Oslo", "‹p Steps›‹ul ‹li 3)Rome›‹li 3)Oslo››"],
    ["- 5\n  - 6", "‹ul ‹li -5‹ul ‹li -6››››"],
    ["|a|b|\n|-|-:|\n|1|2|", "‹table ‹tr ‹th a›‹th b››‹tr ‹td 1›‹td 2›››"],
    ["```py\nif a:\n\n    b\n```\nDone", "py‹pre if a:\n\n    b›Done"],
    ['Here:\n```json\n{"a":[1,2]}\n```', 'Here:json‹pre {\n  "a": [1, 2]\n}›'],
    [
      '{"n":12345678901234567890,"n":1.10,"s":"\\u00e9"}',
      '‹pre {\n  "n": 12345678901234567890,\n  "n": 1.10,\n  "s": "\\u00e9"\n}›',
    ],
    // The parser would drop the third cell.
    ["|a|b|\n|-|-|\n|1|2|3|", "raw"],
  ])("%j", (text, shown) => expect(sketch(text)).toBe(shown));

  it.each([
    "2*3*4 and 2**3**4 and (a)*b*(c) and 2 *3* 4",
    String.raw`\(a_1 * b_1\) \[ x^*y^* \\ \{z\} \] $\_$`,
    "<answer>B</answer> <img src=x> &amp; <!-- note -->",
    "![chart](https://example.com/c.png) [here](https://example.com) <https://example.com>",
    "[1]: https://example.com",
    "__init__ and _x_ and ~~5~~",
    "> 5",
    "#### 18",
    "# of apples: 3",
    "def f():\n    return 1",
    "x\n=",
  ])("keeps %j as it is", (text) => expect(sketch(text)).toBe(text));

  it("loses nothing but markup of any text", () => {
    const bits = [
      "*",
      "**",
      "_",
      "`",
      "```",
      "\n",
      "\n\n",
      "\r\n",
      " ",
      "  ",
      "\t",
      "# ",
      "- ",
      "1. ",
      "|",
      "---",
      "a",
      "7",
      "\\",
      "{",
      "}",
    ];
    const texts = fc.array(fc.constantFrom(...bits), { maxLength: 30, size: "max" }).map((parts) => parts.join(""));
    fc.assert(
      fc.property(texts, (text) => MARKUP.test(lostOf(text) ?? "")),
      { seed: 1, numRuns: 2000 },
    );
  });

  it.skipIf(!HAS_DATA).each(["choices", "numbers", "math", "gsm8k"])("loses nothing but markup of real %s", (file) => {
    const lost = jsonl(`replies/${file}.jsonl`).map(({ reply }) => lostOf(reply));
    expect(lost.filter((each) => !MARKUP.test(each ?? ""))).toEqual([]);
    expect(lost.filter((each) => each === undefined).length / lost.length).toBeLessThan(0.01);
  });
});

describe("a mark", () => {
  const alone = { turn: 1, endsTurn: true, isLast: true };
  const scored = (at: number, more = {}) => ({
    value: 1,
    passed: true,
    marks: [[at, "Rome"]] as [number, string][],
    ...more,
  });
  const startsIn = (...given: Parameters<typeof markedSpans>) => markedSpans(...given).map(({ start }) => start);

  it("is dropped from a text that is not the one that was scored", () => {
    expect(startsIn("In Rome", { contains: scored(3) }, alone)).toEqual([3]);
    expect(startsIn("Not in Rome", { contains: scored(3) }, alone)).toEqual([]);
  });

  it("follows its words when the middle of a reply is clipped", () => {
    const { model_answer: text } = toShownRow({ model_answer: `${"Rome ".repeat(1000)}So Rome` } as ShownRow, 100);
    expect(startsIn(text, { a: scored(2500), b: scored(5003) }, alone)).toEqual([text.length - 4]);
  });

  it("stays in the turn that its check read", () => {
    const scores = { "turn 1 contains": scored(0, { turn: 1 }), regex: scored(0), not_contains: scored(90) };
    const checksIn = (turn: number) =>
      markedSpans("Rome", scores, { turn, endsTurn: true, isLast: turn === 2, ofSeveralTurns: true }).map(
        ({ check }) => check,
      );
    expect([checksIn(1), checksIn(2)]).toEqual([
      ["turn 1 contains", "not_contains"],
      ["regex", "not_contains"],
    ]);
  });
});

describe("a case's title", () => {
  const filing = "Revenue 1,577\n\nCosts 200\n".repeat(200);
  it.each([
    ["mmlu_id_592c7b5f", 'Which is a city?\n\nA. Rome\nB. Red\n\nEnd your reply with "Answer:".', "Which is a city?"],
    ["mmlu_id_592c7b5f", "### Question: Which is a city? ### Choices: 0) Rome 1) Red", "Which is a city?"],
    [
      "financebench_id_03029",
      `Context:\n${filing}\n\nGive the revenue of the year, in millions.`,
      "Give the revenue of the year, in millions.",
    ],
    ["17", `Is this spam?\n${filing}Win!`, "Is this spam? Revenue … 1,577 Costs 200 Revenue 1,577 Costs 200 Win!"],
    [
      "q17",
      `${filing}\nQuestion: What was the revenue of the year, in millions?\nAnswer:`,
      "What was the revenue of the year, in millions?",
    ],
    ["abcdefabcdef (2)", "Say\nhello", "Say hello"],
    ["late-refund", "Say hello", "late-refund"],
    ["Order 66", "Say hello", "Order 66"],
    ["17", "", "17"],
  ])("with the id %s is its question, unless the id is words", (question_id, question, title) => {
    expect(titleOf({ question_id, question })).toBe(title);
    expect(titleOf({ question_id, question, name: "Case 1" })).toBe("Case 1");
  });
});

describe("a file that runs on several models", () => {
  const ids = (length: number) => Array.from({ length }, String);
  const said = (passes: number[], kinds: Record<string, number>) =>
    describeStanding({
      ...{ total: 100, passed: [], failed: [], error: [], waiting: [], stale: [], notRun: [] },
      ...Object.fromEntries(Object.entries(kinds).map(([kind, count]) => [kind, ids(count)])),
      entrants: passes.map((passed, at) => ({ label: `m${at}`, passed })),
    });

  it("names the one that passed most, beside what all passed", () => {
    expect(said([60, 95, 70, 41], { passed: 40, failed: 60 })).toBe("95 of 100 passed on m1, 40 on all 4");
    expect(said([95, 95], { passed: 92, failed: 7, error: 1 })).toBe(
      "95 of 100 passed on m0 and 1 other, 92 on both, 1 error",
    );
    expect(said([100, 100, 100], { passed: 100 })).toBe("100 of 100 passed on all 3");
    expect(said([50, 80], { passed: 50, failed: 30, stale: 20 })).toBe(
      "80 passed on m1; on both: 50 passed, 30 failed, 20 stale",
    );
  });
});

it("long names of classes lose their middle, unless two would then look alike", () => {
  const names = [
    "balance_not_updated_after_bank_transfer",
    "balance_not_updated_after_cash_deposit",
    "card_payment_made_abroad_not_recognised",
    "card_payment_made_online_not_recognised",
    "pin_blocked",
  ];
  expect(distinctNames(names, (name) => elide(name, 20))).toEqual([
    "balance_no…_transfer",
    "balance_no…h_deposit",
    ...names.slice(2),
  ]);
});
