import { messageOf } from "../../core/errors.js";
import { groupBy } from "../../core/group-by.js";
import { isRecord } from "../../core/loose-json.js";
import { ProblemsError } from "../../core/problem.js";
import { readConversation } from "../../core/read-messages.js";
import type { Case } from "../../core/suite.js";
import type { Transcript } from "../../core/transcript.js";
import { quote } from "../../core/wording.js";
import { plainName } from "../columns/column-names.js";
import { Reading } from "../reading.js";
import type { Files } from "../suite-file.js";
import type { Path } from "../syntax/document.js";

/**
 * Outputs that the user already has, by the id of their case, with one for each repeat. The file is a
 * table or list of records, a list of texts in the cases' order, or an object from id to output.
 */
export async function readGivenOutputs(path: string, cases: Case[], files: Files): Promise<Map<string, GivenOutput[]>> {
  const reading = new Reading(files);
  const document = await reading.document(path);
  const report = (at: Path, message: string) => reading.report({ document, path: at, message });
  const { data } = document;
  // A case may have the id "messages".
  const keyed = isRecord(data) && keyAmong(data, OUTPUT) === undefined && !Array.isArray(data.messages);
  const entries = keyed ? Object.entries(data) : [...[data ?? []].flat().entries()];
  const byName = indexBy(cases, ({ name = "" }) => name);
  const byId = indexBy(cases, ({ id }) => id);
  const byInput = indexBy(cases, ({ input }) => input.trim());
  // A question is sent with its options or its passage, which a file of outputs may leave out.
  const around = (question: string, inOrder: Case[] = []) => {
    const holds = ({ input }: Case) => input.startsWith(`${question}\n\n`) || input.endsWith(`\n\n${question}`);
    const found = inOrder.some(holds) ? inOrder : cases.filter(holds);
    return found.length > 0 ? found : undefined;
  };
  const outputs = new Map<string, GivenOutput[]>();

  for (const [key, entry] of entries) {
    const record = isRecord(entry) && (!keyed || isOutput(entry)) ? entry : { output: entry };
    const text = (names: string[]) => {
      const field = keyAmong(record, names);
      const value = field === undefined ? undefined : record[field];
      const spelt =
        typeof value === "number" && document.spelling?.(record === entry ? [key, field as string] : [key], value);
      return spelt || (value ?? undefined);
    };
    const output = text(OUTPUT);
    const id = String(keyed ? key : (text(ID) ?? "")).trim();
    const input = String(text(INPUT) ?? "").trim();
    const inOrder = entries.length === cases.length ? cases.slice(Number(key), Number(key) + 1) : undefined;
    const candidates = id
      ? (byId.get(id) ?? byName.get(id))
      : input
        ? (byInput.get(input) ?? around(input, inOrder))
        : inOrder;
    // Only an id makes a repeat: a prompt, or a name that cases share, does not say which case it is a repeat of.
    const repeated = id && !keyed && candidates?.length === 1 ? candidates[0] : undefined;
    const testCase = repeated ?? candidates?.find((candidate) => !outputs.has(candidate.id));
    let messages: Transcript | undefined;
    try {
      messages = text(MESSAGES) ? readConversation(text(MESSAGES)) : undefined;
    } catch (thrown) {
      report([key], messageOf(thrown));
    }

    if (!isOutput(record)) report([key], 'There is no "output" here, and no "messages".');
    else if (!id && candidates?.[1] && candidates.some(({ attachments }) => attachments))
      report([key], `Cases with different attachments ask ${quote(input)}. Give each output its case's "id".`);
    else if (testCase) outputs.set(testCase.id, [...(outputs.get(testCase.id) ?? []), { record, output, messages }]);
    else if (candidates)
      report([key], `${quote(id || input)} has an output already. Repeats are records with the same "id".`);
    else if (id || input) report([key], `No case has the ${id ? "id or name" : "prompt"} ${quote(id || input)}.`);
    else report([], `There are ${entries.length} outputs for ${cases.length} cases. Give each output its case's "id".`);
  }
  if (data !== undefined && entries.length === 0) report([], "There are no outputs in this file.");
  if (reading.problems.length > 0) throw new ProblemsError(reading.problems);
  return outputs;
}

export interface GivenOutput {
  /** It may hold what a system returns beside its output. */
  record: Record<string, unknown>;
  output: unknown;
  messages?: Transcript;
}

/** In order of preference, spelt as `plainName` gives them. "answer" is left out, as it often means the right one. */
const OUTPUT = ["output", "modelanswer", "reply", "response", "completion", "actual", "actualoutput", "prediction"];
const MESSAGES = ["messages"];
const ID = ["id", "questionid", "caseid", "name"];
const INPUT = ["prompt", "input", "question", "query", "userinput", "problem"];

const isOutput = (record: Record<string, unknown>) =>
  keyAmong(record, OUTPUT) !== undefined || keyAmong(record, MESSAGES) !== undefined;

function keyAmong(record: Record<string, unknown>, names: string[]): string | undefined {
  const keys = Object.keys(record);
  const plain = keys.map(plainName);
  return keys[plain.indexOf(names.find((name) => plain.includes(name)) ?? "\0")];
}

function indexBy(cases: Case[], keyOf: (testCase: Case) => string): Map<string, Case[]> {
  return new Map(groupBy(cases, keyOf).map((same) => [keyOf(same[0]), same]));
}
