import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createSecureServer } from "node:http2";
import { type AddressInfo, connect, type Server } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { CommandRelay } from "../../src/targets/watching/command-relay.js";
import { completion, type MockHandler, startMockServer } from "../support/mock-server.js";
import { recordingsIn } from "../support/recordings.js";
import { tempFolder } from "../support/temp-folder.js";
import { APPS, expectSameWire } from "../support/traced-apps.js";
import { watchedApp } from "../support/watched-app.js";

test.for([
  ["a JavaScript function", { function: join(APPS, "probe.mjs") }],
  ["a command", { command: [process.execPath, join(APPS, "probe.mjs")] }],
] as const)("%s and its provider see the same bytes, streams and aborts, traced or not", ([, entry]) =>
  expectSameWire(entry, 2),
);

const FILES = [
  "openai-chat",
  "openai-compatible",
  "openai-responses",
  "anthropic-messages",
  "gemini-generate",
  "bedrock-converse",
];
const recordings = FILES.flatMap(recordingsIn);

test.skipIf(recordings.length === 0)(
  "each recorded exchange with a real provider is traced as it was, and replayed byte for byte",
  async () => {
    const code = `export default async (_, { vars: { at, path, body } }) => {
    const response = await fetch(process.env.ANTHROPIC_BASE_URL + path, { method: "POST", body, headers: { "content-type": "application/json", "x-at": at } });
    return response.status + " " + (await import("node:crypto")).hash("sha256", Buffer.from(await response.arrayBuffer()));
  };`;
    const test_cases = recordings.map(({ title, url_path: path, request }, at) => {
      const body = JSON.stringify(request ?? { model: "unknown", messages: [], contents: [] });
      return { id: title, prompt: "Go", vars: { at, path, body }, criteria: { contains: " " } };
    });
    const serve: MockHandler = ({ headers }, response) => {
      const {
        status,
        headers: own,
        body,
        body_encoding,
      } = recordings[Number(headers["x-at"])] as (typeof recordings)[0];
      return void response
        .writeHead(status, { "content-type": own["content-type"] ?? "" })
        .end(Buffer.from(body, body_encoding));
    };
    const app = await watchedApp(serve, { models: ["./app.mjs"], test_cases }, { "app.mjs": code });
    const { rows } = await app.run();
    const answered = recordings.flatMap((recording, at) =>
      recording.expect.error === undefined ? { ...recording, row: rows[at] } : [],
    );
    expect(
      answered.map(({ title, row }) => {
        const [said] = row?.steps ?? [];
        const calls = row?.tool_calls?.map(({ id, ...call }) => call);
        return { title, text: said?.content.trim(), calls, input: row?.tokens?.input, output: row?.tokens?.output };
      }),
    ).toEqual(
      answered.map(({ title, expect: { text = "", tool_calls = [], input_tokens, output_tokens = 0 } }) => ({
        title,
        text: text.replace(/^<thinking>.*<\/thinking>/s, "").trim(),
        calls: tool_calls,
        input: input_tokens || undefined,
        output: input_tokens ? output_tokens : undefined,
      })),
    );
    const replayed = await app.run("--replay", app.keyless);
    const kept = (_: unknown, at: number) => ![401, 403].includes(recordings[at]?.status ?? 0);
    expect(replayed.calls).toBe(0);
    expect(replayed.rows.filter(kept).map((row) => row.model_answer)).toEqual(
      rows.filter(kept).map((row) => row.model_answer),
    );
  },
);

test("a command's address is on loopback, leads only to its own base URL, and ends with its case", async ({
  onTestFinished,
}) => {
  const [own, other] = [await startMockServer(() => "ok"), await startMockServer(() => "ok")];
  const relay = new CommandRelay({ ...process.env, OPENAI_BASE_URL: own.url }, tempFolder({}), []);
  onTestFinished(() => void Promise.all([own.close(), other.close(), relay.close()]));
  const { variables, close } = await relay.open(() => undefined, {});
  const base = variables.OPENAI_BASE_URL as string;
  expect(base).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\da-f-]{36}\/v1$/);
  const statusOf = async (url: string) => (await fetch(url)).status;
  expect(await statusOf(`${base}/models?page=2`)).toBe(200);
  expect(await statusOf(`${new URL(base).origin}/v1/models`)).toBe(404);
  await statusOf(`${base.slice(0, -3)}@${other.origin.slice("http://".length)}/v1/models`);
  close();
  expect(await statusOf(`${base}/models`)).toBe(404);
  expect([own.requests[0]?.path, other.requests]).toEqual(["/v1/models?page=2", []]);
});

test("a command that may choose its own address or proxy is not given ours", async () => {
  const variablesFor = async (files: Record<string, string>, env = {}) => {
    const root = tempFolder(files);
    const proxies = Object.entries(process.env).filter(([name]) => /_proxy$/i.test(name));
    const relay = new CommandRelay({ ...Object.fromEntries(proxies), OPENAI_API_KEY: "key", ...env }, root, [
      join(root, "app.py"),
    ]);
    const { variables } = await relay.open(() => undefined, {});
    relay.close();
    return Object.keys(variables);
  };
  expect(await variablesFor({ "app.py": "OpenAI()" })).toContain("OPENAI_BASE_URL");
  expect(await variablesFor({ "app.py": 'os.getenv("OPENAI_BASE_URL", GATEWAY)' })).toEqual([]);
  expect(await variablesFor({ ".env.local": "OPENAI_BASE_URL=http://localhost:1" })).toEqual([]);
  expect(await variablesFor({}, { HTTPS_PROXY: "http://localhost:1" })).toEqual([]);
});

test.runIf(which.sync("openssl", { nothrow: true }))(
  "an app's own proxy, certificate and HTTP/2 are used as before",
  async ({ onTestFinished }) => {
    const keys = tempFolder({});
    const selfSigned =
      "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=model.test -addext subjectAltName=DNS:model.test";
    execFileSync("openssl", selfSigned.split(" "), { cwd: keys, stdio: "ignore" });
    const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(keys, name), "utf8"));
    const portOf = async (server: Server) => {
      await once(server.listen(0, "127.0.0.1"), "listening");
      onTestFinished(() => void server.close());
      return (server.address() as AddressInfo).port;
    };
    const port = await portOf(
      createSecureServer({ key, cert, allowHTTP1: true }, (request, response) => {
        request
          .resume()
          .on("end", () => response.end(JSON.stringify(completion({ content: `ok ${request.httpVersion}` }))));
      }),
    );
    // Only the proxy knows where model.test is: on loopback.
    const proxy = await portOf(
      createServer().on("connect", (_, client) => {
        const upstream = connect(port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
        for (const socket of [client, upstream]) socket.on("error", () => {});
        client.pipe(upstream).pipe(client);
      }),
    );
    const code = `
    import { once } from "node:events";
    import http2 from "node:http2";
    import https from "node:https";
    import { json } from "node:stream/consumers";
    const body = JSON.stringify({ model: "gpt-4o-mini", messages: [] });
    const [path, headers] = ["/v1/chat/completions", { "content-type": "application/json" }];
    const tls = { ca: ${JSON.stringify(cert)}, servername: "model.test" };
    export default async () => {
      const [first] = await once(https.request("https://127.0.0.1:${port}" + path, { method: "POST", headers, agent: new https.Agent(tls) }).end(body), "response");
      const second = http2.connect("https://127.0.0.1:${port}", tls).request({ ":method": "POST", ":path": path, ...headers }).end(body);
      return [await json(first), await json(second)].map(({ choices }) => choices[0].message.content).join();
    };
    if (process.argv[2]) console.log(await (await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers, body })).text());`;
    const test_cases = [{ prompt: "Go", criteria: { contains: "ok 1.1" } }];
    const files = { "app.mjs": code, ".env": `NODE_EXTRA_CA_CERTS=${join(keys, "cert.pem")}` };
    const app = await watchedApp(() => "", { models: ["./app.mjs"], test_cases }, files);
    for (const flags of ["", "--replay"]) {
      expect((await app.run(flags)).rows[0]).toMatchObject({ model_answer: "ok 1.1,ok 2.0", tokens: { input: 20 } });
    }
    const command = await watchedApp(
      () => "",
      { models: [{ command: [process.execPath, "app.mjs", "go"] }], test_cases },
      files,
    );
    const { rows } = await command.run("", {
      OPENAI_BASE_URL: "https://model.test/v1",
      HTTPS_PROXY: `http://127.0.0.1:${proxy}`,
    });
    expect(rows[0]).toMatchObject({ status: "passed", step_usage: [{ model: "gpt-4o-mini" }] });
  },
);
