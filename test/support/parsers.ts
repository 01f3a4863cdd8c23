import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CaseError, UsageError } from "../../src/core/errors.js";
import { ClassNames } from "../../src/core/expected/class-names.js";
import { scaleIn } from "../../src/core/judge/read-score.js";
import { objectsIn } from "../../src/core/loose-json.js";
import { maskPrivate } from "../../src/core/mask-private.js";
import { promptIn } from "../../src/core/optimize/proposal.js";
import type { ScoreContext } from "../../src/core/scorer.js";
import { buildCheck } from "../../src/core/scorers/criteria.js";
import { splitThinking } from "../../src/core/thinking.js";
import { readLog } from "../../src/formats/logs/read-log.js";
import { Sample } from "../../src/formats/logs/sample.js";
import { testFileOf, yamlOfCases } from "../../src/formats/logs/write-cases.js";
import { itemsInReply } from "../../src/formats/written-cases.js";
import { readHttpBody } from "../../src/targets/systems/read-returned.js";
import { diskFiles } from "../../src/workspace/disk-files.js";

/** Reads a text that someone else wrote. One that needs a file may put it in `folder`. */
type Parser = (text: string, folder: string) => unknown;

const noRater = { ask: () => Promise.reject(new CaseError("scorer", "No rater.")) } as unknown as ScoreContext;
const score = (criterion: string, value: unknown, reply: string, input = "Which is it?") =>
  buildCheck(criterion, value, (path) => path)?.scorer({ id: "1", input }, reply, noRater);
const criterion =
  (name: string, value: unknown, input?: string): Parser =>
  (text) =>
    score(name, value, text, input);

export const SYSTEM_CALL = { request: { messages: [] }, ms: 1, prices: {} };

export const PARSERS: Record<string, Parser> = {
  "a choice": criterion("expected", "B", "Which?\nA. red\nB. green\nC. blue\nD. all of them"),
  "a number": criterion("expected", "1200"),
  "an expression": criterion("expected", "\\frac{x+1}{2}"),
  "a short answer": criterion("expected", "Ada Lovelace"),
  "a date": criterion("expected", "3 May 1990"),
  "yes or no": criterion("expected", "yes"),
  "a sentence": criterion("expected", "The shop takes shoes back for thirty days, if they have not been worn."),
  "an object": criterion("expected", { total: 12.5, items: ["a"] }),
  "a key": (text) => score("expected", text, "The answer is 1/2, or x."),
  "a question": (text) => score("expected", "B", "It is green.", text),
  "a class": (text) => new ClassNames(["billing", "lost card", "card"]).mentionedIn(text),
  "JSON in a reply": (text) => objectsIn(text),
  "a judge's scale": (text) => scaleIn(text),
  thinking: (text) => splitThinking(text, true),
  "a writer's cases": (text) => itemsInReply(text, true),
  "a writer's prompt": (text) => promptIn(text, "Be brief."),
  "private values": (text) => maskPrivate(text),
  "an app's stream": (text) => readHttpBody({ text, type: "text/event-stream" }, SYSTEM_CALL),
  "an app's body": (text) => readHttpBody({ text, type: "text/plain" }, SYSTEM_CALL),
  "a log": (text, folder) => importText(text, join(folder, "log.txt")),
  "a log's table": (text, folder) => importText(`prompt,response\n${text}`, join(folder, "log.csv")),
};

async function importText(text: string, path: string): Promise<void> {
  writeFileSync(path, text);
  const sample = new Sample(5);
  const reasons: string[] = [];
  await readLog(path, diskFiles(), {
    onConversation: (conversation) => sample.add(conversation),
    onOther() {},
    onUnread: (_, why) => void reasons.push(why),
  });
  const crash = reasons.find((why) => CRASH.test(why));
  if (crash) throw new Error(crash);
  const picked = maskPrivate(sample.pick()).data;
  if (picked.length > 0)
    yamlOfCases(
      testFileOf(picked),
      [],
      picked.map(({ line }) => line),
    );
}

/** The engine's own words, which a message must never pass on. */
const CRASH =
  /Cannot (read|convert|destructure|use 'in')|is not (a function|iterable)|\[object Object\]|Maximum call stack|Invalid (array|string|time)/;

/** Why a parser crashed. Nothing, if it gave a value or refused in words of its own. */
export async function crashOf(parse: () => unknown): Promise<string | undefined> {
  try {
    await parse();
    return undefined;
  } catch (thrown) {
    const isRefusal = (thrown instanceof CaseError || thrown instanceof UsageError) && !CRASH.test(thrown.message);
    return isRefusal ? undefined : String((thrown as Error).stack).slice(0, 600);
  }
}

/** What those parsers give a meaning to. */
export const PIECES = [
  ..."aAB1x0 \n\t*_$([{)]}.,:;-+=/%\\<>\"'`^|@#!?é万🙂",
  ...["\r\n", "**", "```", "```json\n", "- ", "1.", "1,", "1 ", "1e", "a.", "a-", "A) ", "A ", ". ", ", ", "a@", "+1 "],
  ...["answer is ", "not ", " or ", " and ", "one ", " million", "May ", "yes ", "Ada ", "card ", "green ", "out of "],
  ...["\\boxed{", "\\frac{", "\\sqrt", "\\left(", "\\text{", "x^", "2^", "$$", "\\(", "\\begin{pmatrix}"],
  ...["<think>", "</think>", '{"a":', '{"total":', '"role":"user",', '"content":', "data: ", "event: ", "[DONE]"],
  ...["key=", "Bearer ", "http://", "sk-", "__proto__", "constructor"],
];
