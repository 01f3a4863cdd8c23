import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { startMockServer } from "../support/mock-server.js";
import { orderModel } from "../support/order-model.js";
import { PROJECT } from "../support/paths.js";
import { APP_KEY } from "../support/watched-app.js";
import { LACKS_WINE, runsOf, windowsFolder } from "../support/wine.js";

const AGENT = `
import json, os, sys, urllib.request

def answer(question):
    messages = [{"role": "user", "content": question}]
    while True:
        body = json.dumps({"model": "gpt-4o-mini", "messages": messages}).encode()
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        asked = urllib.request.Request(url, body, {"content-type": "application/json"})
        message = json.load(urllib.request.urlopen(asked))["choices"][0]["message"]
        if not message.get("tool_calls"):
            return message["content"]
        call = message["tool_calls"][0]
        order = json.loads(call["function"]["arguments"])["id"]
        messages += [message, {"role": "tool", "tool_call_id": call["id"], "content": order + " has shipped"}]

if __name__ == "__main__":
    print(answer(sys.stdin.read()))
`;

describe.skipIf(LACKS_WINE)("on Windows", { timeout: 120_000 }, () => {
  test("the model calls of JavaScript, Python and a command are traced, and replayed without the model", async () => {
    const server = await startMockServer(orderModel);
    onTestFinished(server.close);
    const test_cases = ["A0", "A1"].map((id, at) => ({
      prompt: `Where is order ${id}?`,
      vars: { stream: at === 1 },
      criteria: { tool_calls: { name: "get_order", arguments: { id } }, contains: "shipped" },
    }));
    const { root, cli } = windowsFolder(
      {
        "a.eval.json": { models: ["agent.cjs#chat", "agent.py", "exec:python agent.py"], test_cases },
        "agent.py": AGENT,
      },
      // Windows has one variable for both spellings, which must not look like a proxy of the app's own.
      { OPENAI_BASE_URL: server.url, OPENAI_API_KEY: APP_KEY, https_proxy: server.origin },
    );
    const entryPoints = [join(PROJECT, "test/fixtures/apps/on-openai.ts")];
    // Wine refuses this socket option, and Node's own `fetch` then cannot connect.
    const banner = { js: 'require("net").Socket.prototype.setKeepAlive = function () { return this; };' };
    await build({ entryPoints, banner, bundle: true, platform: "node", outfile: join(root, "agent.cjs") });
    for (const flags of ["--json", "--json --replay"]) {
      const rows = runsOf(await cli(`a.eval.json ${flags}`)).flatMap(({ results }) => results);
      expect(rows.map(({ model_calls }) => model_calls)).toEqual(Array(6).fill(2));
      expect(server.requests).toHaveLength(12);
    }
  });
});
