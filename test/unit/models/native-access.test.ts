import { createHash, createHmac, generateKeyPairSync, verify } from "node:crypto";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { findCredentials, modelHeaders } from "../../../src/targets/models/credentials.js";
import { listModels } from "../../../src/targets/models/list-models.js";
import { type OpenOptions, openModels } from "../../../src/targets/models/open-models.js";
import { PROVIDERS } from "../../../src/targets/models/providers.js";
import { routeModel } from "../../../src/targets/models/route.js";
import { apiError, type MockRequest } from "../../support/mock-server.js";
import { callOptions, question, serve, testEnvironment } from "../../support/model-environment.js";
import { KEY, reachNative, say } from "../../support/native-apis.js";
import { tempFolder } from "../../support/temp-folder.js";

type Setup = Parameters<typeof testEnvironment>[0];

const open = (model: string, setup: Setup, options?: OpenOptions) =>
  openModels(testEnvironment(setup)).open({ kind: "model", name: model, model }, options);
const nativeServer = () => serve((...exchange) => say({ text: "Paris" }, ...exchange));

const GOOGLE = "https://generativelanguage.googleapis.com/v1beta";
const PROJECT = { GOOGLE_CLOUD_PROJECT: "shop" };
const AWS = { AWS_ACCESS_KEY_ID: "AKIAFAKE7391", AWS_SECRET_ACCESS_KEY: "fake/secret+7391", AWS_REGION: "eu-west-1" };

describe("the address of a provider's own API", () => {
  it.each<[string, Record<string, string>, string]>([
    ["anthropic/claude-x", {}, "https://api.anthropic.com/v1/messages"],
    ["gemini/gemini-x", {}, `${GOOGLE}/models/gemini-x:generateContent`],
    ["gemini/gemini-x", { GEMINI_BASE_URL: `${GOOGLE}/openai/` }, `${GOOGLE}/openai/chat/completions`],
    ["claude-x", { LLM_BASE_URL: "https://api.anthropic.com/v1" }, "https://api.anthropic.com/v1/chat/completions"],
    ["bedrock/a.b:0", AWS, "https://bedrock-runtime.eu-west-1.amazonaws.com/model/a.b%3A0/converse"],
    ["bedrock/a.b:0", { LLM_BASE_URL: "https://gateway.example/v1" }, "https://gateway.example/v1/chat/completions"],
    ["vertex/gemini-x", {}, "https://aiplatform.googleapis.com/v1/publishers/google/models/gemini-x:generateContent"],
    [
      "vertex/claude-x@1",
      { ...PROJECT, GOOGLE_CLOUD_LOCATION: "us-east5" },
      "https://us-east5-aiplatform.googleapis.com/v1/projects/shop/locations/us-east5/publishers/anthropic/models/claude-x@1:rawPredict",
    ],
  ])("for %s with %j is %s", async (model, shell, url) => {
    expect((await (await open(model, { shell })).preview(question("Hi"))).url).toBe(url);
  });

  it("is not used for embeddings", async () => {
    const embedder = await open("gemini/gemini-embedding-001", {}, { role: "embedder" });
    expect((await embedder.preview(question("Hi"))).url).toBe(`${GOOGLE}/openai/embeddings`);
  });

  it.each([
    ["bedrock/m", { AWS_REGION: "example.com/" }],
    ["bedrock/m", { AWS_REGION: "s3-us-west-2" }],
    ["vertex/m", { ...PROJECT, GOOGLE_CLOUD_LOCATION: "example.com/" }],
  ])("of %s cannot be moved by %j", async (model, dotenv) => {
    await expect(open(model, { dotenv })).rejects.toThrow("must be a name such as");
  });

  it("says what it lacks", async () => {
    const authorize = async (model: string, shell: Record<string, string>) =>
      (await open(model, { shell })).authorize();
    await expect(authorize("bedrock/m", {})).rejects.toThrow("Set AWS_REGION");
    await expect(authorize("bedrock/m", { AWS_REGION: "us-east-1" })).rejects.toThrow(
      "Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY,",
    );
    await expect(authorize("vertex/m", { VERTEX_ACCESS_TOKEN: KEY })).rejects.toThrow("Set GOOGLE_CLOUD_PROJECT");
    await expect(authorize("vertex/claude-x", { ...PROJECT, VERTEX_API_KEY: KEY })).rejects.toThrow(
      "Set VERTEX_ACCESS_TOKEN, or GOOGLE_APPLICATION_CREDENTIALS,",
    );
  });

  it("takes a bearer key where a bare name uses the OpenAI-compatible API beside it", async () => {
    const environment = testEnvironment({ shell: { LLM_BASE_URL: "https://api.anthropic.com/v1", LLM_API_KEY: KEY } });
    const { headers } = await findCredentials(await routeModel({ model: "claude-x" }, environment), environment);
    expect(headers).toEqual({ authorization: `Bearer ${KEY}` });
  });
});

describe("AWS's key variables", () => {
  /** Signature Version 4, worked out from what the server received. */
  function signatureOf({ method, path, headers, text }: MockRequest, scope: string, names: string): string {
    const sha = (data: string) => createHash("sha256").update(data).digest("hex");
    const lines = names.split(";").map((name) => `${name}:${headers[name]}\n`);
    const canonical = [method, path.replaceAll("%", "%25"), "", lines.join(""), names, sha(text)].join("\n");
    const steps = [...scope.split("/"), ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha(canonical)].join("\n")];
    const first: Buffer = Buffer.from(`AWS4${AWS.AWS_SECRET_ACCESS_KEY}`);
    return steps.reduce((key, step) => createHmac("sha256", key).update(step).digest(), first).toString("hex");
  }

  it("sign each request, and are noted as secrets", async () => {
    const { origin, requests } = await nativeServer();
    const environment = testEnvironment({ shell: { ...AWS, AWS_SESSION_TOKEN: KEY, BEDROCK_BASE_URL: origin } });
    const target = await openModels(environment).open({ kind: "model", name: "m", model: "bedrock/a.b:0" });
    await target.call(question("Hé"), callOptions());
    const [request] = requests as [MockRequest];
    const form = /Credential=AKIAFAKE7391\/(\d+\/eu-west-1\/bedrock\/aws4_request), SignedHeaders=(.+), Signature=(.+)/;
    const [, scope = "", names = "", signature] = form.exec(request.headers.authorization ?? "") ?? [];
    expect(signature).toBe(signatureOf(request, scope, names));
    expect(request.headers["x-amz-security-token"]).toBe(KEY);
    expect(environment.secrets).toEqual([AWS.AWS_ACCESS_KEY_ID, AWS.AWS_SECRET_ACCESS_KEY, KEY]);
  });

  it("need consent for a host that .env names, each for itself, but not for AWS's own", async () => {
    const dotenv = { BEDROCK_BASE_URL: "http://127.0.0.1:9" };
    await expect((await open("bedrock/m", { shell: AWS, dotenv })).authorize()).rejects.toThrow("AWS_ACCESS_KEY_ID to");
    const mixed = { shell: { AWS_SESSION_TOKEN: KEY }, dotenv: { ...dotenv, ...AWS } };
    await expect((await open("bedrock/m", mixed)).authorize()).rejects.toThrow("AWS_SESSION_TOKEN to");
    const own = { BEDROCK_BASE_URL: "https://bedrock-runtime.us-west-2.amazonaws.com" };
    const environment = testEnvironment({ shell: AWS, dotenv: own });
    const { advice } = await findCredentials(await routeModel({ model: "bedrock/m" }, environment), environment);
    expect(advice).toContain("us-west-2");
  });

  it("cannot be handed to another provider in a header", async () => {
    const environment = testEnvironment({ shell: AWS });
    const route = await routeModel({ model: "gemini/m" }, environment);
    expect(() => modelHeaders({ x: `\${AWS_SECRET_ACCESS_KEY}` }, route, environment)).toThrow("would send your");
  });
});

describe("a service account's key file", () => {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const account = { client_email: "e@shop.example", private_key: privateKey.export({ type: "pkcs8", format: "pem" }) };
  const fileOf = (content: object) => ({
    GOOGLE_APPLICATION_CREDENTIALS: join(tempFolder({ "key.json": content }), "key.json"),
  });

  it("signs a token, which is noted as a secret", async () => {
    const { url, requests } = await nativeServer();
    const environment = testEnvironment({ shell: { ...fileOf(account), VERTEX_BASE_URL: url } });
    const target = await openModels(environment).open({ kind: "model", name: "m", model: "vertex/gemini-x" });
    await target.call(question("Hi"), callOptions());
    const token = requests[0]?.headers.authorization?.replace("Bearer ", "") ?? "";
    const [head, claims = "", signature = ""] = token.split(".");
    expect(verify("sha256", Buffer.from(`${head}.${claims}`), publicKey, Buffer.from(signature, "base64url"))).toBe(
      true,
    );
    expect(JSON.parse(Buffer.from(claims, "base64url").toString())).toMatchObject({ iss: account.client_email });
    expect(environment.secrets).toContain(token);
  });

  it("needs consent for a host that .env names, even when .env names the file", async () => {
    const dotenv = { ...fileOf(account), VERTEX_BASE_URL: "http://127.0.0.1:9" };
    await expect((await open("vertex/gemini-x", { dotenv })).authorize()).rejects.toThrow("would send your");
  });

  it("gets advice when it is another kind of file", async () => {
    const shell = { ...fileOf({ type: "authorized_user" }), ...PROJECT };
    await expect((await open("vertex/gemini-x", { shell })).authorize()).rejects.toThrow("print-access-token");
  });
});

it("lists Anthropic's and Gemini's models through their own APIs", async () => {
  const models = [
    { name: "models/gemini-x", supportedGenerationMethods: ["generateContent"] },
    { name: "models/veo", supportedGenerationMethods: ["predictLongRunning"] },
  ];
  const { url } = await serve(({ path, headers }) => {
    if (path === "/v1/models?pageSize=1000" && headers["x-goog-api-key"] === KEY) return { json: { models } };
    const asAnthropic = path === "/v1/models?limit=1000" && headers["x-api-key"] && headers["anthropic-version"];
    return asAnthropic ? { json: { data: [{ id: "claude-x" }] } } : apiError(401, {});
  });
  const locals = PROVIDERS.filter(({ local }) => local).map(({ urlVariables }) => [urlVariables[0], url]);
  const shell = { ...Object.fromEntries(locals), ...reachNative("anthropic", url), ...reachNative("gemini", url) };
  const listed = (await Promise.all(listModels(testEnvironment({ shell })))).flatMap(({ models }) => models);
  expect(listed.map(({ name }) => name)).toEqual(["anthropic/claude-x", "gemini/gemini-x"]);
});
