import { Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import writeFileAtomic from "write-file-atomic";
import { patientlySync } from "../core/busy-files.js";
import { messageOf, UsageError } from "../core/errors.js";
import { type Label, slotKey } from "../core/review.js";

/** A file that cannot be read is an error, so that the next label never overwrites those in it. */
export function parseLabels(text: string, path: string): Label[] {
  if (text.trim() === "") return [];
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (thrown) {
    throw new UsageError(`${path} is not valid JSON (${messageOf(thrown)}). Is a merge unfinished?`);
  }
  if (Value.Check(SCHEMA, data)) return data.labels;
  const problem = Value.Errors(SCHEMA, data).First();
  throw new UsageError(`${path} is not a labels file. At ${problem?.path || "its top"}: ${problem?.message}.`);
}

/** One label a line, in the order of the cases' ids, so that two people's labels merge. */
export function writeLabels(path: string, labels: Label[]): void {
  const sorted = labels.toSorted((a, b) => Number(slotKey(a) > slotKey(b)) - Number(slotKey(a) < slotKey(b)));
  const lines = sorted.map((label) => `    ${JSON.stringify(label, Object.keys(LABEL.properties))}`);
  patientlySync(() =>
    writeFileAtomic.sync(path, `{\n  "evallens_labels": 1,\n  "labels": [\n${lines.join(",\n")}\n  ]\n}\n`, {
      fsync: false,
    }),
  );
}

const LABEL = Type.Object({
  case: Type.String(),
  scorer: Type.String(),
  should_pass: Type.Boolean(),
  judge_passed: Type.Boolean(),
  model: Type.String(),
  template: Type.String(),
  rater: Type.Union([Type.String(), Type.Null()]),
  judged: Type.String(),
  reply: Type.String(),
  draw: Type.Optional(Type.String()),
  draw_rate: Type.Optional(Type.Number({ minimum: 0, maximum: 1 })),
  drawn_as: Type.Optional(Type.Boolean()),
  wording: Type.Optional(Type.String()),
  set_aside: Type.Optional(Type.Boolean()),
});

const SCHEMA = Type.Object({ evallens_labels: Type.Literal(1), labels: Type.Array(LABEL) });
