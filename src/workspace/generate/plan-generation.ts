import { messageOf, UsageError } from "../../core/errors.js";
import type { Estimate } from "../../core/estimate.js";
import { askForCases } from "../../core/generate/ask-for-cases.js";
import { DEFAULT_COUNT, type Generation } from "../../core/generate/generation.js";
import { hashOf } from "../../core/hash.js";
import { maskText } from "../../core/mask-secrets.js";
import type { Result } from "../../core/result.js";
import { runJob } from "../../core/run/run-job.js";
import { formatCount, plural } from "../../core/wording.js";
import { applyEdits } from "../../formats/edit/edit-cases.js";
import { trialJournal } from "../../store/trial-journal.js";
import { unchanging } from "../disk-files.js";
import { type FileEdit, writeEdit } from "../editing/change-cases.js";
import { relativeName } from "../file-paths.js";
import type { Plan, PlannedJob } from "../planning/plan-run.js";
import type { RunRequest } from "../planning/run-request.js";
import { type Metered, withMeter } from "../running/meter.js";
import { failureIn, openWriter, type WritingOptions } from "../running/writer.js";
import type { OpenTarget } from "../targets/open-targets.js";
import type { Workspace } from "../workspace.js";
import { findDestination } from "./destination.js";
import { passagesFor, readDocuments } from "./documents.js";
import { Shortlist } from "./shortlist.js";

export interface GenerateRequest extends Pick<RunRequest, "models" | "apiKey" | "reuse"> {
  /** A test file or a prompt file. */
  file: string;
  /** Documents: files, folders or globs. */
  from?: string[];
  count?: number;
  writer?: string;
}

export interface GenerateOptions extends WritingOptions {
  /** Makes the edit. Until it has, the writer's replies are kept for the next attempt. On disk, when absent. */
  apply?(edit: FileEdit): Promise<void>;
}

/** Needs no key and makes no call. The plan's one job is the writer's. */
export async function planGeneration(workspace: Workspace, asked: GenerateRequest) {
  const request = { models: asked.models, apiKey: asked.apiKey };
  return withMeter(workspace, request, (opened) => planWith(workspace, asked, opened));
}

async function planWith(workspace: Workspace, asked: GenerateRequest, { request, targets, meter }: Metered) {
  const { count = DEFAULT_COUNT, from = [] } = asked;
  if (!(Number.isInteger(count) && count > 0 && count <= MOST_CASES))
    throw new UsageError(`The count must be a whole number from 1 to ${formatCount(MOST_CASES)}; it is ${count}.`);
  const destination = await findDestination({ ...workspace, files: unchanging(workspace.files) }, asked.file);
  const { path, isNew, settings, form, cases, notes } = destination;
  const file = relativeName(workspace, path);
  const passages = readDocuments(workspace, from);
  const prompts = [...form.systemPrompts, ...form.templates];
  if (prompts.length + cases.length + passages.length === 0)
    throw new UsageError(
      `${file} ${isNew ? "does not exist, so there is" : "has"} no prompt and no case to start from. Name a prompt file, or documents with --from.`,
    );

  const suite = { kind: "file" as const, name: file };
  const spec = targets.specsFor(settings).find((each) => each.kind === "model");
  const tested =
    spec && asked.writer === undefined
      ? await targets.open(spec, { settings, defaultRater: async () => "" })
      : undefined;
  const writer = await openWriter(workspace, targets, { name: asked.writer, settings, suite, request, tested });
  const { target } = writer;
  const about = [hashOf([prompts, passages]), target.name];
  const journal = trialJournal(workspace.resultsDir, suite, about, Boolean(asked.reuse), "generate");

  // What was paid for and never written is taken first, whatever has become of the file's cases since.
  const shortlist = new Shortlist(destination, passages, count);
  let reused = 0;
  for await (const { row } of journal.rows()) {
    if (row.error) continue;
    reused++;
    await shortlist.take(row);
  }
  const nextRequest = (turn: number) => {
    const { system, input } = askForCases({
      form,
      count: Math.min(shortlist.lacking, CASES_A_CALL),
      cases: [...cases, ...shortlist.kept.map(({ read }) => read)],
      passages: passagesFor(passages, Number.parseInt(hashOf(cases.length, 6), 16) + reused + turn),
      dropped: shortlist.dropped,
      wasUnreadable: shortlist.unreadable !== undefined,
    });
    return { id: `call ${reused + turn + 1}`, system, input: workspace.secrets.redact(maskText(input)) };
  };
  // Half as many again, to make up for cases that are dropped.
  const maxCalls = Math.ceil(1.5 * Math.ceil(shortlist.lacking / CASES_A_CALL));
  const run = { suite, model: target.name, template: "writer", planned: maxCalls } as PlannedJob["run"];
  const { picks } = writer;
  const plan: Plan = {
    workspace,
    request,
    jobs: [{ job: writer.jobFor([]), run, graders: [], graderCalls: { made: 0 }, notes, picks }],
    notes,
    picks,
    inputs: [path],
    ranCode: [],
    authorize: async () => void (maxCalls > 0 && (await target.authorize?.())),
    close: targets.close,
  };

  async function ask(append: (row: Result) => void, { signal, onWait, onProgress }: WritingOptions) {
    let idle = 0;
    for (let turn = 0; turn < maxCalls && shortlist.lacking > 0 && idle < 2; turn++) {
      const { lacking } = shortlist;
      onProgress?.(`${formatCount(count - lacking)} of ${plural(count, "case")} written`);
      let row = undefined as Result | undefined;
      const onResult = (result: Result) => {
        row = result;
        append(result);
      };
      const stop = await runJob(writer.jobFor([nextRequest(turn)]), { signal, onWait, onResult });
      const failure = stop ?? failureIn(row);
      if (row && !(failure && row.error)) await shortlist.take(row);
      if (failure?.kind === "cancelled") return failure;
      if (failure) return { ...failure, message: `The writer, ${target.name}, could not go on: ${failure.message}` };
      idle = shortlist.lacking < lacking ? 0 : idle + 1;
    }
    return undefined;
  }

  async function generate(options: GenerateOptions): Promise<Generation> {
    await plan.authorize();
    const rows = journal.open();
    let state: "finished" | "unfinished" = "unfinished";
    try {
      const stop = await ask(rows.append, options);
      const isCancelled = stop?.kind === "cancelled";
      const added = isCancelled ? [] : shortlist.kept.map(({ written }) => JSON.parse(JSON.stringify(written)));
      if (added.length > 0) await write(added, options.apply);
      if (!isCancelled) state = "finished";
      const { dropped, unreadable } = shortlist;
      const calls = { made: meter.used.calls, reused };
      const outcome = { file, created: isNew && added.length > 0, asked: count, added, dropped };
      return { ...outcome, writer: target.name, calls, cost: meter.made, stop, unreadable };
    } finally {
      rows.close(state);
    }
  }

  async function write(added: Generation["added"], apply = writeEdit): Promise<void> {
    try {
      // The user may have gone on editing while the writer wrote.
      const { edit } = await (isNew ? destination : await findDestination(workspace, path)).tryAdding(added);
      const whole = { start: 0, end: 0, text: applyEdits(edit.before, [edit.edit]) };
      await apply(isNew ? { path, before: "", edit: whole, isNew } : edit);
    } catch (thrown) {
      const kept = "The writer's replies are stored, so generating again buys none of them twice.";
      throw new UsageError(`The cases could not be written to ${file}: ${messageOf(thrown)}\n${kept}`);
    }
  }

  const summary = `Writing ${plural(count, "case")} for ${file}, with ${target.name} as the writer.`;
  const estimate = await estimateOf(target, maxCalls, JSON.stringify(nextRequest(0)).length, shortlist.lacking);
  return { plan, path, summary, estimate: { ...estimate, stored: reused }, generate };
}

const MOST_CASES = 1000;
/** Their reply fits the token cap that a budget sets. */
const CASES_A_CALL = 20;
const TOKENS_A_CASE = 120;

async function estimateOf(writer: OpenTarget, calls: number, characters: number, count: number) {
  const output = Math.min(count, CASES_A_CALL) * TOKENS_A_CASE;
  // Later calls also show the cases of earlier ones.
  const input = Math.ceil(characters / 4) + Math.min(count / 2, 60) * TOKENS_A_CASE;
  const each = calls === 0 ? 0 : ((await writer.price?.({ input, output })) ?? null);
  return {
    calls,
    judge_calls: 0,
    input_tokens: calls * input,
    output_tokens: calls * output,
    cost_usd: each === null ? null : each * calls,
    judge_cost_usd: 0,
    unpriced: each === null ? [writer.name] : [],
    priced_usd: (each ?? 0) * calls,
    guessed_reply_tokens: output,
  } satisfies Omit<Estimate, "stored">;
}
