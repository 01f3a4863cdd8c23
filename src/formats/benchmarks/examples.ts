import type { Message } from "../../core/suite.js";
import { formatCount } from "../../core/wording.js";
import type { Context } from "../native/read-value.js";
import type { Benchmark } from "./benchmark.js";
import type { Question } from "./question.js";
import type { Manifest } from "./read-manifest.js";
import { type Asking, type ReadQuestion, readQuestions } from "./read-questions.js";

/** A manifest's few-shot examples, as the turns that go before a question. Each is asked as a question would be. */
export async function readExamples(
  benchmark: Benchmark,
  manifest: Manifest,
  context: Context,
): Promise<(question: Question, asking: Asking) => Message[]> {
  const { examples, shots } = manifest;
  if (!examples || shots === 0) return () => [];
  const report = (message: string) => context.reading.report({ ...examples.place, message });
  const { questions } = await readQuestions(examples, ANY_SUBJECT, benchmark, manifest, context);
  const bySubject = new Map<string, ReadQuestion[]>();
  for (const example of questions) {
    const kept = bySubject.get(example.subject) ?? [];
    // One more than is needed, since an example is left out before the question that it is itself.
    if (kept.length > (shots ?? MOST_UNASKED)) continue;
    bySubject.set(example.subject, [...kept, example]);
    if (example.toCase("example").expected === undefined) report("Each example needs its answer.");
  }
  if (shots === undefined && [...bySubject.values()].some(({ length }) => length > MOST_UNASKED)) {
    report(`Over ${formatCount(MOST_UNASKED)} examples would go with every question. Say how many with "shots".`);
  }
  if (bySubject.size === 0) report("There are no examples here.");

  return ({ subject, text, context: passage }, asking) =>
    [...(bySubject.get(subject) ?? []), ...(bySubject.get(ANY_SUBJECT) ?? [])]
      .filter((example) => example.text !== text || example.context !== passage)
      .slice(0, shots)
      .flatMap((example): Message[] => {
        const { input, expected } = example.toCase("example", asking);
        const [reply = ""] = example.options ? [`Answer: ${expected}`] : [example.answer ?? expected ?? []].flat();
        return [
          { role: "user", content: input },
          { role: "assistant", content: reply },
        ];
      });
}

const ANY_SUBJECT = "";
const MOST_UNASKED = 20;
