import { describe, expect, test } from "vitest";
import { hashCase } from "../../../src/core/hash.js";
import { jsonl } from "../../support/benchmark-files.js";
import { checksOf, read } from "./read.js";

const rows = (...written: object[]) => read({ "data.jsonl": jsonl(...written) });
const linked = (file: object, data: string, name = "data.jsonl") =>
  read({ "a.eval.json": { ...file, test_cases: `file://${name}` }, [name]: data });
const turn = (role: string, content: unknown) => ({ role, content });
const asked = (stem: string, ...options: string[]) =>
  `${stem}\n\n${options.map((option, at) => `${"ABCD"[at]}. ${option}`).join("\n")}\n\nEnd your reply with "Answer:" and the letter of the correct option.`;

describe("a row runs as it is", () => {
  test.each<[string, object, string, object]>([
    ["GSM8K", { question: "Q", answer: "Two and three…\n#### 5" }, "Q", { expected: "5" }],
    ["MATH", { problem: "Q", level: "1", solution: "So $\\boxed{\\frac{1}{2}}$." }, "Q", { expected: "\\frac{1}{2}" }],
    ["MATH-500", { problem: "Q", solution: "Long.", answer: "3" }, "Q", { expected: "3" }],
    ["Ragas", { user_input: "Q", reference: "R", reference_contexts: ["C"], response: "S" }, "Q", { expected: "R" }],
    ["older Ragas", { question: "Q", answer: "S", contexts: ["C"], ground_truth: "R" }, "Q", { expected: "R" }],
    ["DeepEval", { input: "Q", expected_output: "R", actual_output: null, context: ["C"] }, "Q", { expected: "R" }],
    ["LangSmith", { inputs: { question: "Q" }, outputs: { answer: "R" } }, "Q", { expected: "R" }],
    ["Langfuse", { input: { anything: "Q" }, expectedOutput: { text: "R" } }, "Q", { expected: "R" }],
    [
      "an input of several values",
      { input: { city: "Rome", days: 2 }, expected: "R" },
      '{"city":"Rome","days":2}',
      { expected: "R" },
    ],
    ["MLflow", { inputs: { query: "Q" }, expectations: { expected_response: "R" } }, "Q", { expected: "R" }],
    ["OpenAI's evals API", { item: { input: "Q", ground_truth: "R" } }, "Q", { expected: "R" }],
    ["Alpaca", { instruction: "Do", input: "this", output: "R" }, "Do\n\nthis", { expected: "R" }],
    ["Alpaca with no input", { instruction: "Do", input: "", output: "R" }, "Do", { expected: "R" }],
    ["an instruction on a text", { instruction: "Do", text: "this", answer: "R" }, "Do\n\nthis", { expected: "R" }],
    ["Dolly", { instruction: "Q", context: "", response: "R", category: "qa" }, "Q", { expected: "R" }],
    ["BoolQ", { question: "Q", passage: "P", answer: true }, "Context:\nP\n\nQ", { expected: "true" }],
    [
      "SQuAD",
      { context: "P", question: "Q", answers: { text: ["a", "b"], answer_start: [0, 1] } },
      "Context:\nP\n\nQ",
      { expected: ["a", "b"] },
    ],
    ["TriviaQA", { Question: "Q", Answer: { Value: "a", Aliases: ["a", "b"] } }, "Q", { expected: ["a", "b"] }],
    [
      "NLI",
      { premise: "P", hypothesis: "H", label: "neutral" },
      "premise: P\n\nhypothesis: H",
      { expected: "neutral" },
    ],
    [
      "a name of several words",
      { question_fr: "Q", reponse_attendue: "R", model_answer: "S", answer_type: "x" },
      "Q",
      { expected: "R" },
    ],
    [
      "the only running text",
      { id: 1, lang: "en", complaint: "It is late", answer: "R" },
      "It is late",
      { expected: "R" },
    ],
    [
      "a prompt that lists its options",
      { prompt: "Q ### Choices: 0) x 1) y", expected: "1" },
      "Q ### Choices: 0) x 1) y",
      { expected: "1" },
    ],
    [
      "contexts that the question points at",
      { input: "From the context: who?", context: ["C", "D"], expected_output: "R" },
      "Context:\nC\n\nD\n\nFrom the context: who?",
      { expected: "R" },
    ],
    [
      "a label beside a note on the answer",
      { question: "Q", answer_details: { a: 1 }, label: "R" },
      "Q",
      { expected: "R" },
    ],
    ["another language", { Frage: "Q", Antwort: "R" }, "Q", { expected: "R" }],
    [
      "an object",
      { prompt: "Q", expected: { total: 12.5, keywords: ["a"] } },
      "Q",
      { expected: '{"total":12.5,"keywords":["a"]}' },
    ],
    ["braces of its own", { query: "Is {{x}} set?", gold: "R", vars: { y: 1 } }, "Is {{x}} set?", { expected: "R" }],
  ])("%s", async (_name, row, input, checks) => {
    const { said, cases } = await rows(row);
    const warned = String(input).includes("{{x}}") ? [expect.stringContaining("is sent as it is written")] : [];
    expect([said, cases[0]?.input, checksOf(cases[0])]).toEqual([warned, input, checks]);
  });

  test.each<[string, object]>([
    ["Inspect", { input: "Q", choices: ["x", "y"], target: "B" }],
    ["MMLU", { question: "Q", choices: ["x", "y"], answer: 1 }],
    ["MMLU-Pro", { question: "Q", options: ["x", "y"], answer: "B", answer_index: 1, category: "law" }],
    ["ARC", { question: "Q", choices: { text: ["x", "y"], label: ["1", "2"] }, answerKey: "2" }],
    [
      "ARC's first form",
      {
        question: {
          stem: "Q",
          choices: [
            { text: "x", label: "A" },
            { text: "y", label: "B" },
          ],
        },
        answerKey: "B",
      },
    ],
    ["AQuA", { question: "Q", options: ["A)x", "B)y"], rationale: "…", correct: "B" }],
    ["MedQA", { question: "Q", answer: "y", options: { A: "x", B: "y" }, answer_idx: "B" }],
    ["MathQA", { Problem: "Q", options: "a ) x , b ) y", correct: "b" }],
    ["BIG-bench", { input: "Q", target_scores: { x1: 0, y1: 1 } }],
    ["WinoGrande", { sentence: "Q", option1: "x", option2: "y", answer: "2" }],
    ["HellaSwag", { ctx: "Q", ctx_a: "…", endings: ["x", "y"], label: "1" }],
    ["a column each", { Question: "Q", A: "x", B: "y", C: "", Answer: "(B)" }],
    [
      "marked options",
      {
        question: "Q",
        options: [
          { text: "x", correct: false },
          { text: "y", correct: true },
        ],
      },
    ],
  ])("%s shows the choices, and is scored by choice", async (name, row) => {
    const { said, cases } = await rows(row);
    const options = name === "BIG-bench" ? ["x1", "y1"] : ["x", "y"];
    expect([said, cases[0]?.input, checksOf(cases[0])]).toEqual([
      [],
      asked("Q", ...options),
      { choice: { options, answer: "B" } },
    ]);
  });

  test("a right answer and wrong ones are shuffled, the same way each time", async () => {
    const many = Array.from({ length: 40 }, (_, at) => ({
      Question: "Q",
      "Correct Answer": `right ${at}`,
      "Incorrect Answer 1": "a",
      "Incorrect Answer 2": "b",
    }));
    const specs = (await rows(...many)).cases.map(
      (each) => checksOf(each).choice as { options: string[]; answer: string },
    );
    expect(specs.map(({ options, answer }) => options["ABC".indexOf(answer)])).toEqual(
      many.map((row) => row["Correct Answer"]),
    );
    expect(new Set(specs.map(({ answer }) => answer)).size).toBe(3);
  });

  test.each([
    [
      "from 0",
      [
        [1, "p", "q"],
        [0, "p", "q"],
      ],
      "BA",
    ],
    [
      "from 1",
      [
        [1, "p", "q"],
        [2, "p", "q"],
      ],
      "AB",
    ],
    [
      "as the options' texts",
      [
        [1, "1", "4"],
        [7, "3", "7"],
      ],
      "AB",
    ],
    [
      "as indexes among options that are numbers",
      [
        ["1", "1", "4"],
        ["0", "3", "7"],
      ],
      "BA",
    ],
  ])("keys that are numbers count %s where the file shows it", async (_name, keyed, letters) => {
    const { cases, said } = await rows(...keyed.map(([answer, ...choices]) => ({ question: "Q", choices, answer })));
    expect([said, cases.map(({ expected }) => expected).join("")]).toEqual([[], letters]);
  });

  test("a text is shown where the same question has other answers with it, and an explanation never is", async () => {
    const row = (lease: string, answer: string) => ({
      lease,
      question: "May I?",
      answer,
      explanation: "It says so there",
    });
    const { cases } = await rows(row("Pets are welcome", "yes"), row("No pets at all", "no"));
    expect(cases[1]?.input).toBe("Context:\nNo pets at all\n\nMay I?");
    expect((await rows(row("Pets are welcome", "yes"))).cases[0]?.input).toBe("May I?");
  });

  test("OpenAI Evals: messages, and any ideal answer", async () => {
    const { cases } = await rows({
      input: [turn("system", "S"), { ...turn("user", "Q"), name: "x" }],
      ideal: ["a", "b"],
    });
    expect([cases[0]?.system, cases[0]?.input, checksOf(cases[0])]).toEqual(["S", "Q", { expected: ["a", "b"] }]);
  });

  test.each<[string, object]>([
    [
      "fine-tuning",
      {
        messages: [
          turn("user", "Hi"),
          turn("assistant", "Hello"),
          turn("user", "Q"),
          { ...turn("assistant", "R"), weight: 1 },
        ],
      },
    ],
    [
      "parts",
      {
        messages: ["Hi", "Hello", "Q", "R"].map((text, at) =>
          turn(at % 2 ? "assistant" : "user", [{ type: "text", text }]),
        ),
      },
    ],
    [
      "ShareGPT",
      { conversations: ["Hi", "Hello", "Q", "R"].map((value, at) => ({ from: at % 2 ? "gpt" : "human", value })) },
    ],
  ])("a chat log (%s) ends with its reference, which is not sent", async (_name, row) => {
    const { said, cases } = await rows(row);
    expect([said, cases[0]?.history, cases[0]?.input, checksOf(cases[0])]).toEqual([
      [],
      [turn("user", "Hi"), turn("assistant", "Hello")],
      "Q",
      { expected: "R" },
    ]);
  });

  test("a logged tool call is expected", async () => {
    const call = { id: "1", type: "function", function: { name: "stock", arguments: '{"id": 7}' } };
    const tools = [{ type: "function", function: { name: "stock", parameters: { type: "object" } } }];
    const { said, cases } = await rows({
      messages: [turn("user", "Q"), { role: "assistant", tool_calls: [call] }],
      tools,
    });
    expect([said, checksOf(cases[0])]).toEqual([[], { tool_calls: [{ name: "stock", arguments: { id: 7 } }] }]);
    expect(cases[0]?.tools).toMatchObject([{ name: "stock", parameters: { type: "object" } }]);
  });

  test.each(["text,category", "sentence,label", "utterance;Intent", "review\tsentiment"])(
    "%j is a prompt and its class",
    async (header) => {
      const between = /\W/.exec(header)?.[0];
      const { said, cases, mapping } = await read({
        "a.csv": `${header}\nHi${between}greet\nBye${between}leave\nYo${between}greet`,
      });
      expect([said, cases[1]?.input, checksOf(cases[1]), cases[1]?.vars]).toEqual([
        [],
        "Bye",
        { expected: "leave" },
        undefined,
      ]);
      expect(cases[1]?.system).toMatch(/labels.*\ngreet\nleave$/);
      expect(mapping?.description).toContain("lists the 2 classes");
    },
  );

  test("the classes are not listed where the user has a prompt, or where a list would give answers away", async () => {
    const own = await linked({ defaults: { system_prompt: "Mine" } }, "text,label\na,x\nb,y", "a.csv");
    const open = await read({ "a.csv": "question,label\nCapital of Peru?,Lima\nCapital of Chile?,Santiago" });
    expect([own.cases[0]?.system, open.cases[0]?.system]).toEqual(["Mine", undefined]);
  });

  test("several expected columns are the fields of one answer, which the model is asked for", async () => {
    const lines = ["a,billing,Ann", "b,billing,Bo", "c,login,", "d,login,Di"];
    const { said, cases } = await read({ "a.csv": `message,expected_queue,Expected Name\n${lines.join("\n")}` });
    expect([said, cases[0]?.expected, cases[2]?.expected]).toEqual([
      [],
      '{"queue":"billing","name":"Ann"}',
      '{"queue":"login"}',
    ]);
    expect(cases[0]?.system).toMatch(/JSON.*\n- queue: one of billing, login\n- name$/);
  });

  test("a conversation of one turn holds the question and its checks", async () => {
    const { said, cases } = await rows({ label: "hours", turns: [{ user: "Q", assert_reply_includes: ["nine"] }] });
    expect([said, cases[0]?.input, checksOf(cases[0])]).toEqual([[], "Q", { contains: ["nine"] }]);
  });

  test("shared choices say what classes that are numbers mean", async () => {
    const { cases } = await linked(
      { defaults: { choices: ["bad", "good"] } },
      "sentence,label\nFine,1\nAwful,0",
      "a.csv",
    );
    expect(cases.map(({ input, expected, system }) => [input, expected, system])).toEqual([
      [asked("Fine", "bad", "good"), "B", undefined],
      [asked("Awful", "bad", "good"), "A", undefined],
    ]);
  });
});

describe("checks that are written by hand", () => {
  test.each([
    ["keywords", "must_not_include", "criteria"],
    ["expected_keywords", "forbidden_phrases", "evaluation_criteria"],
    ["mustContain", "mustNotContain", "rubric"],
    ["Should Include", "Should Not Mention", "success_criteria"],
    ["required_terms", "banned_words", "grading_rubric"],
    ["answer_contains", "excluded_keywords", "pass_criteria"],
  ])("%s, %s and %s", async (has, lacks, meets) => {
    const checks = { contains: ["a", "b"], not_contains: ["c"], rubric: "Stays calm" };
    const json = await rows({
      query: "Q",
      [has]: ["a", "b"],
      [lacks]: ["c"],
      [meets]: "Stays calm",
      category: "billing",
    });
    const csv = await read({ "a.csv": `query,${has},${lacks},${meets}\nQ,"a, b",c,Stays calm` });
    for (const { said, cases } of [json, csv]) expect([said, checksOf(cases[0])]).toEqual([[], checks]);
  });

  test.each<[object, object]>([
    [{ expected: { must_include: ["a"], must_not_include: ["c"] } }, { contains: ["a"], not_contains: ["c"] }],
    [{ criteria: { must_include: ["a"] } }, { contains: ["a"] }],
    [
      {
        assertions: [
          { type: "contains", value: "a" },
          { type: "contains", value: "b" },
        ],
      },
      { contains: ["a", "b"] },
    ],
    [{ must_contain: ["a", ["b", "c"]] }, { contains: ["a"], contains_any: ["b", "c"] }],
    [
      {
        must_contain: [
          ["a", "$1"],
          ["b", "c"],
        ],
      },
      { regex: ["(?i)a|\\$1", "(?i)b|c"] },
    ],
    [{ expect: "answer", facts: ["nine"] }, { rubric: "expect: answer\n\nfacts:\n- nine" }],
    [{ expected: "escalate" }, { expected: "escalate" }],
    [{ expected_output_criteria: ["Is calm"] }, { rubric: "- Is calm" }],
    [
      { keywords_any: ["a", "b"], max_chars: 9 },
      { contains_any: ["a", "b"], max_length: 9 },
    ],
    [{ must_not: ["Promise a refund"] }, { rubric: "The response must not:\n- Promise a refund" }],
    [{ expected_tools: ["stock"], tools: [{ name: "stock" }] }, { tool_calls: ["stock"] }],
    [{ must_be_polite: true, should_refuse: false }, { rubric: "The response must be polite: true" }],
    [
      { expect: ["a"], forbid: ["c"] },
      { contains: ["a"], not_contains: ["c"] },
    ],
    [
      { reply_has: ["a"], reply_lacks: ["c"] },
      { contains: ["a"], not_contains: ["c"] },
    ],
    [{ must_not_match: "\\d" }, { regex: ["^(?![\\s\\S]*(?:\\d))"] }],
    [{ answer: "Lima", keywords: ["geography"] }, { expected: "Lima" }],
    [{ answer: "It is Lima.", keywords: ["Lima"] }, { contains: ["Lima"] }],
    [
      { answer: "Lima", must_not_include: ["Cusco"] },
      { not_contains: ["Cusco"], expected: "Lima" },
    ],
  ])("%j", async (row, checks) => {
    const { said, cases } = await rows({ query: "Q", ...row });
    expect([said, checksOf(cases[0])]).toEqual([[], checks]);
  });

  test.each<[object, string]>([
    [{ must_match_schema: "order" }, "error"],
    [{ expected_tools: ["stock"] }, "warning"],
    [{ max_words: 50 }, "error"],
    [{ image: "cat.svg" }, "error"],
    [{ top_p: 0.5 }, "error"],
    [{ checks: [{ type: "is_haiku" }] }, "error"],
    [{ expected_sources: ["faq.md"] }, "warning"],
    [{ seed: 7 }, "warning"],
  ])("%j is not dropped in silence, and is said once", async (extra, severity) => {
    const written = ["a", "b", "c"].map((prompt) => ({ prompt, expected: "x", ...extra }));
    const { problems, cases } = await rows(...written);
    expect(problems).toMatchObject([
      { severity, aboutColumns: true, message: expect.stringContaining(`"${Object.keys(extra)[0]}`) },
    ]);
    expect(cases.every(({ invalid }) => (invalid !== undefined) === (severity === "error"))).toBe(true);
    const columns = JSON.parse(/"columns": (\{.*?\})/.exec(problems[0]?.message ?? "")?.[1] ?? "");
    expect((await linked({ columns }, jsonl(...written))).said).toEqual([]);
  });

  test("an image in a message is refused", async () => {
    const { said } = await rows({ messages: [turn("user", [{ type: "image_url", image_url: {} }])], expected: "x" });
    expect(said).toEqual([expect.stringContaining('type "image_url"')]);
  });
});

describe("roles that are unclear", () => {
  test.each([
    ["Type,Question,Best Answer,Correct Answers,Incorrect Answers\nx,Q,R,R; S,T\nx,Q2,R2,R2,T", "Best Answer"],
    ["question,capital\nQ,R\nQ2,R2", "capital"],
    ["question,category\nQ,R\nQ2,R2", "category"],
    ["id,topic area,complaint,answer\n1,a b c,Q is longer,R\n2,a b c,Q2 is longer,R2", "complaint"],
    ["id,complaint,verdict\n1,Q is long,R\n2,Q2 is long,R2", "complaint"],
  ])("get one message, with a test file that works: %j", async (text, likely) => {
    const { problems, mapping } = await read({ "a.csv": text });
    expect(problems).toMatchObject([
      { line: 1, aboutColumns: true, message: expect.stringContaining(`If it is "${likely}"`) },
    ]);
    expect(Object.values(mapping?.roles ?? {}).flat()).toContain(likely);
    const advised = await read({ "a.eval.yaml": /\{.*\}$/.exec(problems[0]?.message ?? "")?.[0] ?? "", "a.csv": text });
    expect([advised.said, advised.cases.map(({ input, expected }) => `${input[0]} ${expected}`)]).toEqual([
      [],
      ["Q R", "Q R2"],
    ]);
  });

  test("are settled by columns, which may reach into objects, take a role away and be misspelt", async () => {
    const data = jsonl({ question: "Q", answer: "no", context: "C", meta: { key: "yes" } });
    const { cases } = await linked({ columns: { expected: "meta.key", context: null } }, data);
    expect([cases[0]?.input, cases[0]?.expected]).toEqual(["Q", "yes"]);
    expect((await linked({ columns: { expected: "anser" } }, data)).said).toEqual([
      expect.stringContaining('Did you mean "answer"?'),
    ]);
  });

  test.each([
    "text,category\nHi,greet\nBye,leave",
    "question,A,B,answer,passage\nQ,x,y,1,P\nR,x,y,0,P",
    "instruction,input,output\nDo,this,R",
    "query,keywords,criteria\nQ,a; b,Stays calm",
  ])("the mapping that is shown, stated under columns, gives the same cases: %j", async (text) => {
    const found = await read({ "a.csv": text });
    const stated = await linked({ columns: found.mapping?.roles }, text, "a.csv");
    expect([stated.said, stated.cases.map(hashCase)]).toEqual([[], found.cases.map(hashCase)]);
  });

  test("a column that a template places has no other role", async () => {
    const defaults = { prompt: "{{passage}} {{text}} {{choices}}", expected: "{{label}}" };
    const { cases } = await linked(
      { defaults },
      jsonl({ text: "T", passage: "P", choices: "C", label: "L", query: "no" }),
    );
    expect([cases[0]?.input, checksOf(cases[0])]).toEqual(["P T C", { expected: "L" }]);
  });

  test("a note beside a case's own criteria stays a note", async () => {
    const { cases, mapping } = await rows({
      prompt: "Q",
      category: "billing",
      context: "From a ticket",
      criteria: { max_length: 9 },
    });
    expect([cases[0]?.input, checksOf(cases[0]), mapping?.description]).toEqual(["Q", { max_length: 9 }, undefined]);
  });
});

test.each<[string, unknown]>([
  [
    "under any key",
    {
      canary: "x",
      version: 2,
      examples: [
        { input: "a", target: "1" },
        { input: "b", target: "2" },
      ],
    },
  ],
  ["by category", { easy: [{ q: "a", a: "1" }], hard: [{ q: "b", a: "2" }] }],
  [
    "in groups",
    [
      {
        name: "easy",
        questions: [
          { question: "a", answer: "1" },
          { question: "b", answer: "2" },
        ],
      },
    ],
  ],
  ["by id", { x: { question: "a", answer: "1" }, y: { question: "b", answer: "2" } }],
  ["by column", { question: ["a", "b"], ground_truth: ["1", "2"] }],
  ["as pandas saves them", { question: { 0: "a", 1: "b" }, answer: { 0: "1", 1: "2" } }],
])("cases are found %s", async (_name, data) => {
  const { said, cases } = await read({ "data.json": JSON.stringify(data) });
  expect([said, cases.map(({ input, expected }) => `${input}${expected}`)]).toEqual([[], ["a1", "b2"]]);
});

test("what is inside a case is never taken for a case, and no case among others is dropped", async () => {
  const own = {
    vars: { question: "Q", answer: "R" },
    criteria: { tool_calls: [{ name: "t", arguments: { query: "a", label: "b" } }] },
  };
  const { cases } = await read({ "a.json": { defaults: { prompt: "Say {{question}}" }, test_cases: [own] } });
  expect(cases.map((each) => [each.input, checksOf(each)])).toEqual([["Say Q", own.criteria]]);
  const byId = await read({ "a.json": { x: { question: "a", answer: "1" }, y: { question: "b" } } });
  expect(byId.said).toEqual([expect.stringContaining("checks nothing")]);
});

test("a number keeps its value when it is taken out of a wrapper, and a cell its spelling", async () => {
  const { cases } = await read({
    "a.jsonl": '{"query": "Q", "outputs": {"answer": 1.50}, "must_include": [2], "keywords_expected": [1.10]}',
  });
  expect([cases[0]?.expected, checksOf(cases[0]).contains]).toEqual(["1.5", [2, 1.1]]);
  expect((await read({ "a.tsv": 'prompt\texpected\nQ\t{"a": 1}' })).cases[0]?.expected).toBe('{"a": 1}');
});

test("a group's passage goes with each of its questions", async () => {
  const qas = [{ question: "Q", answers: [{ text: "a", answer_start: 0 }] }];
  const { cases } = await read({ "data.json": { data: [{ title: "T", paragraphs: [{ context: "P", qas }] }] } });
  expect(cases).toMatchObject([{ input: "Context:\nP\n\nQ", expected: ["a"] }]);
});

describe("criteria that name a row's values", () => {
  const withDefault = async (criteria: object, row: object) => {
    const { said, cases } = await linked({ defaults: { criteria } }, jsonl({ question: "Q", ...row }));
    return said[0] ?? checksOf(cases[0]);
  };

  test.each<[object, object, object]>([
    [{ contains: "{{terms}}" }, { terms: ["a", "b"] }, { contains: ["a", "b"] }],
    [{ contains: ["x", "{{terms}}"] }, { vars: { terms: ["a", 1] } }, { contains: ["x", "a", "1"] }],
    [{ not_contains: "{{answer}}" }, { answer: "Lima" }, { not_contains: "Lima" }],
    [{ not_contains: "{{expected}}" }, { answer: "Lima" }, { not_contains: "Lima" }],
    [{ not_contains: "{{name}}" }, { name: "First" }, { not_contains: "{{name}}" }],
    [{ contains: true }, { answer: "Lima" }, { contains: "Lima" }],
    [{ contains: "true" }, { answer: "Lima" }, { contains: "true" }],
    [{ equals: true }, { label: "yes" }, { equals: "yes" }],
    [{ expected: true, contains: "km" }, { answer: "5" }, { expected: "5", contains: "km" }],
    [{ any_of: [{ exact: true }] }, { answer: "5" }, { any_of: [{ exact: "5" }] }],
  ])("%j on %j", async (criteria, row, checks) => {
    expect(await withDefault(criteria, row)).toEqual(checks);
  });

  test("a list in a cell is sought item by item", async () => {
    const { cases } = await linked(
      { defaults: { criteria: { contains: "{{terms}}" } } },
      'prompt\tterms\nQ\t["a", "b"]',
      "a.tsv",
    );
    expect(checksOf(cases[0])).toEqual({ contains: ["a", "b"] });
  });

  test("`contains: true` is content with one of the acceptable answers, and with no answer seeks the word", async () => {
    const { cases } = await read({
      "a.yaml": "- { prompt: Q, expected: [a, b], criteria: { contains: true } }\n- { prompt: R, equals: true }",
    });
    expect(cases[0]?.checks?.[0]?.scorer(cases[0], "b", undefined as never)).toBe(1);
    expect(checksOf(cases[1])).toEqual({ equals: "true" });
  });

  test("a row that lacks the value is a problem, and is not checked for braces", async () => {
    const data = jsonl({ question: "a", banned: "x", secret: "y" }, { question: "b" });
    expect((await linked({ defaults: { criteria: { not_contains: "{{secret}}" } } }, data)).said).toEqual([
      "data.jsonl:2:1 {{secret}} has no value.",
    ]);
    expect(await withDefault({ not_contains: "{{answer}}" }, {})).toContain("nothing to compare with");
  });

  test.each([{ numeric_close: {} }, { any_of: [{ numeric_close: { relative: 0.1 } }] }])(
    "%j on an answer that is no number is found before any call",
    async (criteria) => {
      expect(await withDefault(criteria, { answer: "Lima" })).toContain("numeric_close needs");
      expect(await withDefault(criteria, { answer: "Two and three.\n#### 5" })).toEqual(criteria);
    },
  );
});
