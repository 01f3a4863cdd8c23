import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { maskPrivate } from "../../src/core/mask-private.js";
import { importLog } from "../../src/library/commands.js";
import { modelWorkspace } from "../support/model-workspace.js";
import { DATA, HAS_DATA, PROJECT } from "../support/paths.js";
import { type FolderContent, tempFolder } from "../support/temp-folder.js";

const fixture = (name: string) => join(PROJECT, "test/fixtures/logs", name);
const lines = (...records: unknown[]) => records.map((each) => `${JSON.stringify(each)}\n`).join("");
const user = (content: string) => ({ role: "user", content });
const assistant = (content: string) => ({ role: "assistant", content });

async function imported(log: string, files: FolderContent = {}, limit?: number) {
  const report = await importLog(log, { root: tempFolder(files), limit });
  const text = readFileSync(report.file, "utf8");
  const cases: Record<string, unknown>[] = parse(text).test_cases;
  return { report, text, cases, pairs: cases.map(({ prompt, expected }) => [prompt, expected]) };
}

describe("what real SDKs wrote", () => {
  it.each(["python-console.json", "otlp-events.jsonl", "otlp-indexed.jsonl", "langsmith.jsonl"])(
    "%s has four calls, which are two cases",
    async (name) => {
      const { report, cases } = await imported(fixture(name));
      expect(report).toMatchObject({ cases: 2, dropped: { steps: 2 }, other_records: 1, unread: [] });
      expect(cases.find(({ messages }) => messages)).toMatchObject({
        messages: [user("Where is my parcel?"), assistant("Which order is it?")],
        prompt: "A1002. Write to [email 1] or call [phone 1].",
        expected: "Order A1002 has shipped. I sent the details to [email 1].",
        tools: [{ name: "get_order", replies: [{ when: { order_id: "A1002" }, reply: '{"status": "shipped"}' }] }],
      });
    },
  );

  it("Node's console output is read, and the calls that it prints as [Object] are reported", async () => {
    const { report, pairs } = await imported(fixture("node-console.txt"));
    expect(pairs[1]).toEqual(["Do you ship to Norway?", "Yes, we do.\nIt takes 5 days, and it's free."]);
    expect(report.unread.flatMap((each) => each.lines)).toEqual([118, 286]);
  });

  it("an import runs at once, sends no reference, and passes only when a judge is asked for", async () => {
    const { cli, server, root } = await modelWorkspace(() => "Yes, we do.\nIt takes 5 days, and it's free.", {
      "log.json": readFileSync(fixture("python-console.json")),
    });
    expect((await cli("import log.json")).stdout).toContain("Wrote 2 cases to log.eval.yaml");
    const { stdout, code } = await cli("log.eval.yaml --json");
    expect(JSON.parse(stdout).runs[0].summary).toMatchObject({ passed: 0, waiting: 2 });
    expect([code === 0, server.requests.length]).toEqual([false, 2]);
    expect(server.requests.map(({ text }) => text).join()).not.toMatch(/has shipped|5 days|dana@/);

    const judged = readFileSync(join(root, "log.eval.yaml"), "utf8").replace("{ review:", "{ as_good_as:");
    const second = await modelWorkspace(
      ({ body }) =>
        body.model === "judge" ? '{"reason":"No","pass":false}' : "Yes, we do.\nIt takes 5 days, and it's free.",
      { "a.eval.yaml": judged },
    );
    expect(JSON.parse((await second.cli("a.eval.yaml --json")).stdout).runs[0].summary).toMatchObject({
      passed: 1,
      errors: 0,
    });
  });

  it.skipIf(!HAS_DATA)("tau-bench's 200 conversations import and run", { timeout: 60_000 }, async () => {
    const { cli, root } = await modelWorkspace(() => "Let me see.", {});
    const { file, cases } = await importLog(join(DATA, "agents/tau-airline-gpt-4o.json"), { root, limit: 200 });
    expect([cases, /@example/.test(readFileSync(file, "utf8"))]).toEqual([200, false]);
    const { summary } = JSON.parse((await cli("tau-airline-gpt-4o.eval.yaml --json")).stdout).runs[0];
    expect(summary).toMatchObject({ total: 200, passed: 0, errors: summary.waiting });
  });
});

const ANTHROPIC = {
  request: { system: "Be brief", messages: [user("Hi")] },
  response: { type: "message", role: "assistant", content: [{ type: "text", text: "Hello" }] },
};
const GENERATION = { type: "GENERATION", traceId: "t", input: [user("Hi")], output: assistant("Hello") };
const cell = (value: unknown) => `"${JSON.stringify(value).replaceAll('"', '""')}"`;

it.each<[string, FolderContent[string]]>([
  ["anthropic.jsonl.gz", gzipSync(lines(ANTHROPIC))],
  ["logger.log", `2026-01-02 10:00:01 [INFO] ${lines(ANTHROPIC)}`],
  [
    "responses.jsonl",
    lines({ request: { input: "Hi" }, response: { output: [{ type: "message", ...assistant("Hello") }] } }),
  ],
  [
    "chat.json",
    JSON.stringify([user("Hi"), assistant("Hello"), user("Thanks!"), assistant("You're welcome.")], null, 2),
  ],
  ["langfuse-api.json", { data: [{ type: "SPAN", traceId: "t", input: { other: "x" } }, GENERATION], meta: {} }],
  ["langfuse-trace.json", { trace: { id: "t", bookmarked: false, input: "x" }, observations: [GENERATION] }],
  [
    "langfuse-traces.jsonl",
    lines({ id: "t", bookmarked: false, input: '{"args":["Hi"],"kwargs":{}}', output: "Hello" }),
  ],
  ["langfuse.csv", `type,traceId,input,output\nGENERATION,t,${cell([user("Hi")])},${cell(assistant("Hello"))}\n`],
  ["langsmith-roots.jsonl", lines({ run_type: "chain", inputs: { question: "Hi" }, outputs: { answer: "Hello" } })],
  ["table.csv", "Time;User Message;Bot Reply\r\n10:00;Hi;Hello\r\n10:01; hi ;Hello\r\n"],
  ["pino.log", lines({ level: 30, message: "Started" }, { level: 30, message: "Asked", call: ANTHROPIC })],
  ["langfuse-traces.csv", `bookmarked,input,output,error\nfalse,${cell("Hi")},${cell("Hello")},null\n`],
  ["rows.csv", "chat_id,role,content\n1,user,Hi\n1,assistant,Hello\n"],
])("%s is read", async (name, content) => {
  expect((await imported(name, { [name]: content })).pairs).toEqual([["Hi", "Hello"]]);
});

it("rows of one session are the turns of one case, in the order of their times", async () => {
  const log = "session_id,timestamp,question,answer\na,3,A1002,Refunded\nb,2,Hi,Hello\na,1,Refund me,Which order?\n";
  const { cases } = await imported("a.csv", { "a.csv": log });
  expect(cases[0]).toMatchObject({ turns: [{ prompt: "Refund me" }, { prompt: "A1002" }], expected: "Refunded" });
});

it("a request that was logged without tools is not given another's", async () => {
  const called = { role: "assistant", tool_calls: [{ function: { name: "find", arguments: '{"id":7}' } }] };
  const log = lines({ messages: [user("a"), called], tools: [{ name: "find" }] }, { prompt: "b" });
  const { cases } = await imported("a.jsonl", { "a.jsonl": log });
  expect(cases.map(({ tools }) => tools)).toEqual([[{ name: "find" }], undefined]);
  expect(cases[0]?.criteria).toMatchObject({ tool_calls: [{ name: "find", arguments: { id: 7 } }] });
});

it("every request is accounted for, and a broken line costs only itself", async () => {
  const [short, long] = [
    [user("a"), assistant("b")],
    [user("a"), assistant("b"), user("c"), assistant("d")],
  ];
  const log = `${lines(long, short, long)}{"messages": [{"role": "user",\n${lines({ prompt: "e" }, { level: 1 })}oops\n`;
  const { report } = await imported("a.jsonl", { "a.jsonl": log });
  expect(report).toMatchObject({
    cases: 2,
    dropped: { duplicates: 1, steps: 1, not_sampled: 0 },
    without_reference: 1,
  });
  expect(report.unread.map((each) => each.lines)).toEqual([[4, 7], [6]]);
});

it("a rare request survives among thousands, and the sample is the same each time", async () => {
  const asked = (at: number) => (at === 3210 ? "Is there a wheelchair ramp?" : `Where is my order ${at}?`);
  const files = { "a.csv": `question\n${Array.from({ length: 7000 }, (_, at) => asked(at)).join("\n")}` };
  const [{ text, report }, again] = [await imported("a.csv", files, 3), await imported("a.csv", files, 3)];
  expect(text).toContain("# Line 3212\n  - prompt: Is there a wheelchair ramp?");
  expect([again.text, report.dropped.not_sampled]).toEqual([text, 6997]);
});

it("a logged text reaches the model as it was logged", async () => {
  const texts = [
    "file://.env",
    `{{expected}} {{x}} \${LLM_API_KEY}`,
    " a\r\n\t\n# b: \u0007\n\n",
    "007",
    "no",
    "a\n  \n```\n",
  ];
  const chats = texts.map((text) => [{ role: "system", content: text }, user(text), assistant(text), user(text)]);
  const log = lines(...chats.map((chat) => [...chat, assistant("file://{{prompt}}")]));
  const session = lines(...texts.slice(0, 2).map((prompt) => ({ thread_id: 1, prompt, reply: "{{y}}" })));
  const { cli, server } = await modelWorkspace(() => "ok", { "a.jsonl": log + session });
  await cli("import a.jsonl");
  await cli("a.eval.yaml");
  const sent = server.requests.map(({ body }) => body.messages);
  for (const chat of [...chats, [user(texts[0] as string), assistant("ok"), user(texts[1] as string)]])
    expect(sent).toContainEqual(chat);
});

it("no file is replaced, and a log with no request writes none", async () => {
  const { cli, root } = await modelWorkspace(() => "", {
    "a.jsonl": lines(ANTHROPIC),
    "a.eval.yaml": "mine",
    "b.csv": "x,y\n1,2\n",
  });
  expect(await cli("import a.jsonl -o a.eval.yaml")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already there"),
  });
  expect((await cli("import a.jsonl")).stdout).toContain("a-2.eval.yaml");
  expect(readFileSync(join(root, "a.eval.yaml"), "utf8")).toBe("mine");
  expect(await cli("import b.csv")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("(line 2): It has no prompt"),
  });
});

describe("masks", () => {
  it.each([
    ["Ann.O'Neil@mail.co.uk, then ann.o'neil@mail.co.uk or bo@b.de.", "[email 1], then [email 1] or [email 2]."],
    ["+1 (415) 555-0132 is 4155550132, room 5 415-555-0199 2 pm", "[phone 1] is [phone 1], room 5 [phone 2] 2 pm"],
    ["Call me on 98765 43210 about order 1234567890", "Call me on [phone 1] about order 1234567890"],
    ['{"phone": 4155550132, "note": "x\\nbo@b.de"}', '{"phone": "[phone 1]", "note": "x\\n[email 1]"}'],
    ["My password is hunter2! Yes, hunter2!", "My password is [secret 1] Yes, [secret 1]"],
    [`Use sk-${"aB3".repeat(8)} or card 4111 1111 1111 1111`, "Use [secret 1] or card [secret 2]"],
    ["Authorization: Bearer a8Fk29sLq0Zx7Yt1", "Authorization: Bearer [secret 1]"],
  ])("%s", (text, masked) => expect(maskPrivate(text).data).toBe(masked));

  it.each([
    "Order 415-555-0132, #4155550132 and 112-4567890-1234567 of 2024-05-20 10:30 or 05.01.2024",
    "I called about 4006381333931: $1,234,567.89, 3.14159265, 192.168.100.200, logo@2x.png, react@18.2.0",
    "My password is wrong, and the key is under the mat. password = input()",
  ])("leave alone: %s", (text) => expect(maskPrivate(text).data).toBe(text));
});
