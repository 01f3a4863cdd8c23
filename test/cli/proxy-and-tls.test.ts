import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer as createProxy } from "node:http";
import { createServer } from "node:https";
import { type AddressInfo, connect, type Server } from "node:net";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import which from "which";
import { completion } from "../support/mock-server.js";
import { numberedCases } from "../support/model-workspace.js";
import { runCli } from "../support/run-cli.js";
import { tempFolder } from "../support/temp-folder.js";

async function portOf(server: Server): Promise<number> {
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

it.runIf(which.sync("openssl", { nothrow: true }))(
  "reaches a TLS endpoint through HTTPS_PROXY, and only if its certificate is trusted",
  async () => {
    const root = tempFolder({ "a.eval.json": { test_cases: numberedCases(20) } });
    const selfSigned =
      "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=model.test -addext subjectAltName=DNS:model.test";
    execFileSync("openssl", selfSigned.split(" "), { cwd: root, stdio: "ignore" });
    const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(root, name)));
    let calls = 0;
    const modelPort = await portOf(
      createServer({ key, cert }, (request, response) => {
        calls++;
        request.resume().on("end", () => response.end(JSON.stringify(completion({ content: "ok" }))));
      }),
    );
    // Only the proxy knows where model.test is: on loopback.
    const tunnels: string[] = [];
    const proxy = createProxy().on("connect", (request, client) => {
      tunnels.push(request.url ?? "");
      const upstream = connect(modelPort, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
      for (const socket of [client, upstream]) socket.on("error", () => {});
      client.pipe(upstream).pipe(client);
    });
    const env = {
      HTTPS_PROXY: `http://127.0.0.1:${await portOf(proxy)}`,
      LLM_BASE_URL: "https://model.test/v1",
      LLM_API_KEY: "key-for-tls",
      MAX_RETRIES: "0",
    };

    const untrusted = await runCli(root, ["a.eval.json", "--concurrency", "2"], env);
    expect([untrusted.code, calls, untrusted.stderr]).toEqual([3, 0, expect.stringContaining("NODE_EXTRA_CA_CERTS")]);
    tunnels.length = 0;
    const trusted = await runCli(root, ["a.eval.json", "--concurrency", "2"], {
      ...env,
      NODE_EXTRA_CA_CERTS: join(root, "cert.pem"),
    });
    expect([trusted.code, calls]).toEqual([0, 20]);
    expect(new Set(tunnels)).toEqual(new Set(["model.test:443"]));
    expect(tunnels.length).toBeLessThan(10);
  },
);
