import { resolve } from "node:path";
import { CaseError } from "../../core/errors.js";
import { refuseErrors } from "../../core/problem.js";
import type { Case } from "../../core/suite.js";
import type { Reply, Request, Target } from "../../core/target.js";
import { partsOf, type Transcript, textOf, toolCallsIn } from "../../core/transcript.js";
import { turnsIn } from "../../core/turns.js";
import { type GivenOutput, readGivenOutputs } from "../../formats/foreign-results/given-outputs.js";
import { readSuiteFile } from "../../formats/read-suite-file.js";
import { stateOf, statOf } from "../../targets/scripts/file-state.js";
import { readReply } from "../../targets/systems/system.js";
import { relativeName } from "../file-paths.js";
import { outputsIdentity } from "../history/history.js";
import type { Workspace } from "../workspace.js";
import { type Plan, planRun } from "./plan-run.js";
import type { RunRequest } from "./run-request.js";

/** A run of a test file in which a file of outputs stands in for the model. Only judges are called. */
export async function planScoring(
  workspace: Workspace,
  file: string,
  outputsFile: string,
  request: RunRequest,
): Promise<Plan> {
  const { root, files } = workspace;
  const suite = await readSuiteFile(resolve(root, file), files);
  refuseErrors(suite.problems);
  const [variant] = suite.variants;
  const path = resolve(root, outputsFile);
  const outputs = await readGivenOutputs(path, variant?.cases ?? [], files);

  const name = relativeName(workspace, outputsFile);
  // A pipe cannot be read again.
  const read_files = statOf(path)?.isFile() ? { [name]: await stateOf(path) } : undefined;
  const given: Target = {
    name,
    kind: "system",
    identity: outputsIdentity(name),
    reusable: false,
    recorded: true,
    async call(asked, { caseId = "", repeat = 0 }) {
      const output = outputs.get(caseId)?.[repeat];
      const reply = output && replyOf(output, asked);
      if (!reply) throw new CaseError("missing_reply", `${name} has no output for this case.`);
      return { ...reply, read_files };
    },
  };
  const counts = [...new Set(Array.from(outputs.values(), ({ length }) => length))];
  const [fewest, most] = [Math.min(...counts), Math.max(...counts)];
  const plan = await planRun(workspace, {
    ...request,
    files: [suite],
    variants: variant && [variant.label],
    models: [given],
    repeat: most,
  });
  for (const planned of plan.jobs) planned.recorded = (id, repeat) => outputs.get(id)?.[repeat]?.messages;
  for (const { job, run } of fewest < most ? plan.jobs : []) {
    // No repeat is made up for a case that has some. One with none is an error at every k of pass^k.
    const repeatsOf = ({ id }: Case) => outputs.get(id)?.length ?? fewest;
    job.repeatsOf = repeatsOf;
    run.planned = Array.from(job.suite.cases, repeatsOf).reduce((sum, repeats) => sum + repeats, 0);
  }
  return { ...plan, inputs: [...plan.inputs, outputsFile] };
}

function replyOf({ record, output, messages = [] }: GivenOutput, asked: Request): Reply | undefined {
  const rest = after(asked, messages);
  // A recording of a conversation has the user's own first words, which need not be the case's.
  const start = asked.script && rest === messages ? openingIn(messages, asked) : undefined;
  const recorded = start === undefined ? rest : messages.slice(start + 1);
  const spoken = recorded.filter(({ role }) => role === "assistant");
  const turns = asked.script ? turnsIn(recorded, recorded !== messages || !messages.some(isUser)) : undefined;
  if (spoken.length === 0)
    return output === undefined ? undefined : { ...readReply({ ...record, output }, null), turns };

  // A conversation may end with the user's goodbye or a tool's result, which are not the reply.
  const lastWords = spoken.map(textOf).findLast((said) => said.trim()) ?? "";
  const reply = readReply({ ...record, output: output ?? lastWords }, null);
  const content = textOf(reply.messages.at(-1));
  const last = recorded.at(-1);
  const endsInReply = last?.role === "assistant" && textOf(last) === content && toolCallsIn([last]).length === 0;
  // Calls that are listed beside the messages count too, but not twice.
  const seen = new Set(toolCallsIn(recorded).map(({ name }) => name));
  const tool_calls = toolCallsIn(reply.messages).filter(({ name }) => !seen.has(name));
  const steps = endsInReply ? recorded.slice(0, -1) : recorded;
  const thoughts = endsInReply ? partsOf(last).filter(({ type }) => type === "thinking") : [];
  const answer = [...thoughts, ...partsOf({ role: "assistant", content, tool_calls })];
  const opening = start === undefined ? undefined : textOf(messages[start]);
  const seenWhole = { calls_seen: true, model_calls: spoken.length, turns, opening };
  return { ...reply, ...seenWhole, messages: [...steps, { role: "assistant", content: answer }] };
}

/** Where the first turn's message is, unless the assistant did something before it that the case's history lacks. */
function openingIn(recorded: Transcript, { messages }: Request): number | undefined {
  const spoken = (transcript: Transcript) => transcript.filter(({ role }) => role !== "system");
  const [asked, given] = [spoken(messages), spoken(recorded)];
  const isAlike = asked.every(({ role }, at) => role === given[at]?.role);
  const opening = isAlike ? given[asked.length - 1] : given[0];
  return opening && isUser(opening) ? recorded.indexOf(opening) : undefined;
}

const isUser = ({ role }: Transcript[number]) => role === "user";

/** Without the case's own messages, where the recording begins with them: they are the question. */
function after({ messages: asked }: Request, recorded: Transcript): Transcript {
  const begins = asked.every((each, at) => each.role === recorded[at]?.role && textOf(each) === textOf(recorded[at]));
  return begins ? recorded.slice(asked.length) : recorded;
}
