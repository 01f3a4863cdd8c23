// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the syntax under test
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { HttpSpec } from "../../../src/core/target-spec.js";
import { completion, type MockHandler, startMockServer } from "../../support/mock-server.js";
import { openInFolder } from "./open-in-folder.js";

async function openApp(handler: MockHandler, spec: Partial<HttpSpec> = {}, path = "/chat") {
  const server = await startMockServer(handler);
  onTestFinished(server.close);
  const setup = { spec: () => spec, timeoutMs: 1500, dotEnv: { TOKEN: "fake-7391" }, shell: { MINE: "fake-1234" } };
  return { server, ...(await openInFolder(server.origin + path, {}, setup)) };
}

const ok = () => ({ json: { answer: "ok" } });

test.each([
  [{ output: "yes", context: ["doc"] }, "yes"],
  [{ reply: "yes", message: "OK" }, "yes"],
  [{ message: "OK", data: { answer: "yes" } }, "yes"],
  [{ answer: "yes", data: { text: "a source" } }, "yes"],
  [completion({ content: "yes" }), "yes"],
  [{ message: { role: "assistant", content: "yes" } }, "yes"],
  ["yes", "yes"],
  [{ label: "spam" }, '{"label":"spam"}'],
  [{ error: "no index" }, "crash: The system returned an error: no index"],
  [{ error: "no index", message: "Failed" }, "crash: The system returned an error: no index"],
])("the answer is found in %j", async (json, answer) => {
  const { askAll, server } = await openApp(() => ({ json }));
  expect(await askAll(["hi"])).toEqual([answer]);
  expect(server.requests[0]?.body).toEqual({ input: "hi", messages: [{ role: "user", content: "hi" }], vars: {} });
});

test("a named path picks the answer, and one that leads nowhere is an error", async () => {
  const { askAll } = await openApp(({ body }) => ({ json: { [String(body.input)]: [{ t: "yes" }] } }), {
    output: "a[0].t",
  });
  expect(await askAll(["a", "b"])).toEqual(["yes", expect.stringMatching(/^crash: .*nothing at "a\[0\].t"/)]);
});

test("a response is refused at the same size as a function's output", async () => {
  const server = await startMockServer(() => ({ json: { answer: "a".repeat(32_000_001) } }));
  onTestFinished(server.close);
  const { askAll } = await openInFolder(`${server.origin}/chat`, {}, { timeoutMs: 60_000 });
  expect(await askAll(["hi"])).toEqual([expect.stringContaining("over 32 MB")]);
});

const TEMPLATE = { q: "Say: {{input}}", n: "{{ n }}", key: "${TOKEN}" };

test.each([[TEMPLATE], [JSON.stringify(TEMPLATE)]])(
  "a case's text is a value in the body and URL (%#)",
  async (body) => {
    const text = '", "admin": true, "x": "${TOKEN} {{n}} $& ?a=/#\n';
    const { ask, server } = await openApp(
      ok,
      { body, named: true, headers: { "X-Key": "${TOKEN}" } },
      "/chat?q={{input}}",
    );
    await ask(text, { vars: { n: 3 } });
    const [sent] = server.requests;
    expect(sent?.body).toEqual({ q: `Say: ${text}`, n: 3, key: "fake-7391" });
    expect([...new URL(sent?.path ?? "", server.origin).searchParams]).toEqual([["q", text]]);
    expect(sent?.headers["x-key"]).toBe("fake-7391");
    await expect(ask("no variables")).rejects.toMatchObject({ kind: "invalid_case" });
  },
);

test("a case's text cannot climb out of the URL's path", async () => {
  const { ask, server } = await openApp(ok, { method: "get" }, "/users/{{input}}/chat");
  await ask("a/b");
  await expect(ask("..")).rejects.toMatchObject({ kind: "invalid_case" });
  expect(server.requests.map(({ path }) => path)).toEqual(["/users/a%2Fb/chat"]);
});

test("a key from the shell goes to a file's endpoint only with consent", async () => {
  const headers = { authorization: "Bearer ${MINE}" };
  const { target, ask, server } = await openApp(ok, { headers });
  await expect(target.authorize()).rejects.toMatchObject({ remedy: { action: "allow-host", variable: "MINE" } });
  await expect(ask("hi")).rejects.toMatchObject({ kind: "setup" });
  expect(server.requests).toEqual([]);
  expect(await (await openApp(ok, { headers, named: true })).askAll(["hi"])).toEqual(["ok"]);
});

test("a failing or silent app costs the case and is asked once; one that is not running stops the run", async () => {
  const { askAll, server } = await openApp(({ prompt }) =>
    prompt === "hang" ? undefined : { status: 500, json: "oops" },
  );
  expect(await askAll(["fail", "hang"])).toEqual([
    expect.stringMatching(/^crash: .*HTTP 500.*oops/),
    expect.stringMatching(/^crash: /),
  ]);
  expect(server.requests).toHaveLength(2);
  const stopped = await openApp(ok);
  await stopped.server.close();
  await expect(stopped.ask("hi")).rejects.toMatchObject({ kind: "unreachable" });
});

test("hooks can render the request and transform the response", async () => {
  const transform = { path: join(process.cwd(), "inline.js"), source: "export default (json) => json.answer + '!'" };
  const { ask, server } = await openApp(ok, { render: () => ({ body: { own: 1 } }), transform });
  expect((await ask("hi")).output).toBe("ok!");
  expect(server.requests[0]?.body).toEqual({ own: 1 });
});

test("a 429 is waited out", async () => {
  const times: number[] = [];
  const refusal = { status: 429, headers: { "retry-after-ms": "300" }, json: "Slow down" };
  const { askAll } = await openApp(() => (times.push(performance.now()) === 1 ? refusal : ok()));
  expect(await askAll(["hi"])).toEqual(["ok"]);
  expect(Number(times[1]) - Number(times[0])).toBeGreaterThan(290);
});
