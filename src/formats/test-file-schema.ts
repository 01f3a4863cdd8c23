import { type Static, type TOptional, type TProperties, Type } from "@sinclair/typebox";
import { CRITERIA, type Criteria } from "../core/scorers/criteria.js";
import { type NamedRubrics, rubricsSchema } from "../core/scorers/rubric.js";
import { REASONING_EFFORTS } from "../core/suite.js";
import type { ChatMessage } from "../core/transcript.js";

export type TestFile = Static<typeof testFileSchema>;
export type TestCase = Static<typeof caseSchema>;

const text = (description: string) => Type.String({ description });
const word = (description: string) => Type.String({ description, minLength: 1 });
const count = (description: string) => Type.Integer({ description, minimum: 1 });
const data = (description: string) => Type.Unsafe<Record<string, unknown>>({ type: "object", description });
const anything = (description: string) => Type.Unknown({ description });
const oneOf = <const Name extends string>(names: Name[], description: string) =>
  Type.Unsafe<Name>({ enum: names, description });
const mapOf = <Value>(values: object, description: string) =>
  Type.Unsafe<Record<string, Value>>({ type: "object", additionalProperties: values, description });
const words = (description: string) =>
  Type.Unsafe<string | string[]>({ type: ["string", "array"], items: { type: "string", minLength: 1 }, description });

const closed = <Keys extends TProperties>(description: string, keys: Keys) =>
  Type.Object(keys, { description, additionalProperties: false });

/** All of its keys may be left out. */
const settings = <Keys extends TProperties>(description: string, keys: Keys) => closed(description, optional(keys));

function optional<Keys extends TProperties>(keys: Keys) {
  const entries = Object.entries(keys).map(([key, schema]) => [key, Type.Optional(schema)]);
  return Object.fromEntries(entries) as { [Key in keyof Keys]: TOptional<Keys[Key]> };
}

const OR_FILE = 'It may hold {{variables}}, or be "file://path".';

// biome-ignore lint/suspicious/noTemplateCurlyInString: this is the syntax that the text describes
const headers = mapOf<string>({ type: "string" }, "More HTTP headers. ${NAME} is filled from the environment or .env.");

const parameters = {
  temperature: Type.Number({ minimum: 0, description: "The sampling temperature. The server's own by default." }),
  max_tokens: count("The most tokens in a reply, thinking included."),
  reasoning_effort: oneOf([...REASONING_EFFORTS], "How much the model thinks. The server's own by default."),
  headers,
  extra_body: data("More fields for the request's body, such as top_p or seed."),
};

const toolCall = closed("A call that the assistant made.", {
  name: word("The tool that was called."),
  ...optional({ id: text("What the tool's message names as tool_call_id."), arguments: anything("Its arguments.") }),
});

const message = closed("One turn of a conversation.", {
  role: oneOf<ChatMessage["role"]>(["system", "user", "assistant", "tool"], "Who speaks."),
  content: text(`What is said. ${OR_FILE}`),
  ...optional({
    tool_calls: Type.Array(toolCall, { description: "The calls of an assistant's turn." }),
    tool_call_id: text("The call that a tool's turn answers."),
  }),
});

const scriptedReply = closed("A reply to some calls.", {
  when: Type.Optional(data("The arguments that the call must have. Without it, any call.")),
  reply: anything("What the tool returns."),
});

const tool = closed("A tool that the model may call.", {
  name: word("The tool's name."),
  ...optional({
    description: text("What the model is told about the tool."),
    parameters: data("The JSON Schema of its arguments."),
    reply: anything("What the tool returns to any call. With no reply, a call ends the case."),
    replies: Type.Array(scriptedReply, { description: "Replies by arguments. The first that fits is used." }),
  }),
});

const criteria = Type.Unsafe<Omit<Criteria, "rubric"> & { rubric?: Criteria["rubric"] | NamedRubrics }>({
  type: "object",
  description: "The checks on the reply. All must pass, unless the case has a threshold.",
  properties: {
    ...Object.fromEntries(Object.entries(CRITERIA).map(([name, { schema }]) => [name, schema])),
    rubric: rubricsSchema,
  },
  additionalProperties: false,
});

type Answer = string | number | boolean | Record<string, unknown> | unknown[];

const sharedKeys = {
  prompt: word(`The user's message. ${OR_FILE}`),
  system_prompt: text(`The system message. ${OR_FILE}`),
  messages: Type.Array(message, { description: "The turns before the prompt or, with no prompt, the whole chat." }),
  vars: mapOf<unknown>(
    { type: ["string", "number", "boolean", "object", "array", "null"] },
    'The values of {{variables}}. "file://path" gives the text of a file.',
  ),
  tags: words("Labels to filter and group by."),
  expected: Type.Unsafe<Answer | Answer[]>({
    type: ["string", "number", "boolean", "array", "object"],
    items: { type: ["string", "number", "boolean", "array", "object"] },
    description:
      "The right answer, or several that are acceptable. With no criterion the reply must give it, in any words. An object is compared field by field.",
  }),
  choices: Type.Array(Type.Unsafe<string | number>({ type: ["string", "number"] }), {
    description: 'Options to show as A, B, C… Then "expected" is the right one\'s letter, text or index from 0.',
  }),
  context: text(`A passage to show before the prompt. ${OR_FILE}`),
  attachments: words(
    'Images (PNG, JPEG, WebP, GIF) and PDFs to send with the prompt, as "file://path". Each may be up to 20 MB.',
  ),
  output_schema: Type.Unsafe<Record<string, unknown> | string>({
    type: ["object", "string"],
    minLength: 1,
    description:
      "A JSON Schema, or the path of its file. The model is asked for JSON that fits it, and the reply is checked.",
  }),
  criteria,
  weights: mapOf<number>({ type: "number", minimum: 0 }, "Each criterion's weight in the score; 1 by default."),
  threshold: Type.Number({
    exclusiveMinimum: 0,
    maximum: 1,
    description: "Pass when the weighted mean of the checks reaches this, even if one of them fails.",
  }),
  must_pass: Type.Boolean({ description: "The gate fails whenever this case does." }),
  tools: Type.Array(tool, { description: "The tools that the model may call, with scripted replies." }),
  max_steps: count("The most model calls in the tool loop; 5 by default."),
  ...parameters,
};

export const userSchema = settings("A model plays the user, until its goal is met, it gives up or the turns run out.", {
  goal: word(`What the user wants, and what they know. Only the simulated user sees it. ${OR_FILE}`),
  max_turns: count("The most messages that the user sends, written turns included; 8 more than those by default."),
  model: word("The model that plays the user; the rater by default."),
});

// Other people's data has a prompt under "user" and a recorded chat under "turns", which the editor must not flag.
const user = Type.Unsafe<Static<typeof userSchema>>({
  description: userSchema.description,
  properties: userSchema.properties,
});

const { prompt, expected, choices, context, attachments, output_schema, vars, weights } = sharedKeys;
const turn = Type.Object(
  optional({ prompt, expected, criteria, choices, context, attachments, output_schema, vars, weights }),
  { description: "The user's message, and the checks on the reply to it." },
);

export const defaultsSchema = Type.Object(optional({ ...sharedKeys, user }), {
  description: "What every case starts from. Criteria, vars and weights are merged key by key.",
});

export const caseSchema = Type.Object(
  optional({
    id: Type.Unsafe<string | number>({
      type: ["string", "number"],
      minLength: 1,
      description: "Pairs the case across runs. Its name by default, else a hash of its input.",
    }),
    name: text("The name shown in the editor and in reports."),
    description: text("A note for readers."),
    ...sharedKeys,
    as_written: Type.Boolean({
      description: "The case's own texts are sent as they are: {{…}} and file:// are plain text.",
    }),
    turns: Type.Array(Type.Union([turn, prompt]), {
      description: "The user's messages in a conversation, each with its own checks. The case's are on the whole.",
    }),
    user,
  }),
  { description: "One input, and the checks on the reply to it." },
);

const request = {
  method: word("The HTTP method; POST by default."),
  headers,
  body: anything("The JSON to send. Its strings may hold {{input}}, {{session}} and the case's variables."),
  output: word('Where the answer is in a JSON response, such as "data.0.text".'),
  session: word(
    'Where the first response names the session, for {{session}}: "conversation_id" or "headers.x-session".',
  ),
};

const url = word("The endpoint's URL.");
const baseUrl = word("The URL of an OpenAI-compatible API, such as http://localhost:8080/v1.");

const targetSchema = settings("A model with its parameters, or your own function, command or endpoint.", {
  name: word("The name in results and reports."),
  model: word('A model, such as "openai/gpt-6-luna".'),
  base_url: baseUrl,
  ...parameters,
  function: word('A function of yours, as "./bot.ts#answer" or "./bot.py#answer".'),
  command: words("A program and its arguments. It reads the case from standard input and prints the reply."),
  input: oneOf<"text" | "json">(["text", "json"], "What the command reads: the prompt, or the whole request as JSON."),
  http: Type.Union([url, closed("A request.", { url, ...optional(request) })], {
    description: "An HTTP endpoint of yours.",
  }),
  ...request,
  depends_on: words("The files or globs that decide this system's replies, so that replies can be reused."),
  trace: Type.Boolean({ description: "False leaves the model calls of this function or command alone, and unknown." }),
});

const promptSchema = settings("A variant of the prompt.", {
  label: word("The variant's name in results and reports."),
  system_prompt: sharedKeys.system_prompt,
  prompt: word(`The user's message, where {{prompt}} is the case's own. ${OR_FILE}`),
});

const columnsFor = (description: string) =>
  Type.Unsafe<string | string[] | null>({ type: ["string", "array", "null"], items: { type: "string" }, description });

const roles = [
  ...Object.keys(CRITERIA),
  ...Object.keys(caseSchema.properties).filter((key) => key !== "turns" && key !== "user"),
].map((role) => [role, columnsFor(`The column or columns that hold "${role}". With null, none does.`)] as const);
const notes = ["notes", columnsFor("Columns that are to do nothing, whatever their names suggest.")] as const;

export const columnsSchema = settings(
  "What the columns or keys of the cases are for, where their names do not tell.",
  Object.fromEntries([...roles, notes]),
);

const modelName = word('A model, "./bot.ts#answer", "exec:command" or a URL.');
const promptText = word(`A prompt, where {{prompt}} is the case's own. ${OR_FILE}`);
const caseFiles = word('"file://" and the path or glob of files of cases: CSV, TSV, JSONL, JSON or YAML.');

export const testFileSchema = Type.Object(
  {
    ...optional({
      $schema: text("The schema that an editor checks this file against."),
      name: text("The suite's name."),
      description: text("A note for readers."),
      models: Type.Union([modelName, Type.Array(Type.Union([modelName, targetSchema]))], {
        description: "What answers. Each runs every case, with every prompt.",
      }),
      base_url: baseUrl,
      rater: Type.Unsafe<string | string[]>({
        ...words("The model that judges rubrics. Several are a panel, which decides by majority."),
        minLength: 1,
      }),
      embedding_model: word("The model that measures similarity."),
      ...parameters,
      stream: Type.Boolean({ description: "Stream the models' replies, and record the time to each first token." }),
      repeat: count("How many times each case runs."),
      concurrency: count("The most calls at once."),
      gate: settings("Limits that the gate and Compare hold a run of this file to.", {
        min_pass: Type.Number({ minimum: 0, maximum: 1, description: "The least share of cases that must pass." }),
        max_cost_rise: Type.Number({
          minimum: 0,
          description: "The most by which a reply's cost may rise: 0.25 is 25%.",
        }),
        max_latency_rise: Type.Number({ minimum: 0, description: "The most by which a reply's latency may rise." }),
      }),
      prompts: Type.Array(Type.Union([promptText, promptSchema]), {
        description: "Variants of the prompt. Each runs every case, with every model.",
      }),
      defaults: defaultsSchema,
      columns: columnsSchema,
    }),
    test_cases: Type.Union([Type.Array(Type.Union([caseSchema, caseFiles])), caseFiles], {
      description: "The cases, or the files that hold them.",
    }),
  },
  { $schema: "http://json-schema.org/draft-07/schema#", title: "EvalLens test file", description: "A suite of cases." },
);
