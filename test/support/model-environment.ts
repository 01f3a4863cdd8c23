import { onTestFinished } from "vitest";
import type { CallOptions, Request } from "../../src/core/target.js";
import type { Environment, Variable } from "../../src/targets/environment.js";
import { type MockHandler, type MockServer, startMockServer } from "./mock-server.js";

export interface TestEnvironment extends Environment {
  secrets: string[];
}

/** Settings for a target. `shell` variables win over `dotenv` ones, as they do for users. */
export function testEnvironment(
  options: Partial<Environment> & { shell?: Record<string, string>; dotenv?: Record<string, string> } = {},
): TestEnvironment {
  const { shell = {}, dotenv = {}, ...rest } = options;
  const from = (value: string | undefined, source: Variable["source"]) => (value ? { value, source } : undefined);
  const secrets: string[] = [];
  return {
    variable: (name) => from(shell[name], "environment") ?? from(dotenv[name], ".env"),
    storedKey: async () => undefined,
    allowedHosts: [],
    maxRetries: 0,
    timeoutMs: 600_000,
    prices: {},
    noteSecret: (value) => void secrets.push(value),
    log: () => {},
    secrets,
    ...rest,
  };
}

export function callOptions(options: Partial<CallOptions> = {}): CallOptions {
  return { signal: new AbortController().signal, halt: new AbortController().signal, hash: "hash", ...options };
}

export function question(content: string, rest: Partial<Request> = {}): Request {
  return { messages: [{ role: "user", content }], ...rest };
}

/** A mock server that closes when the test ends. */
export async function serve(handler: MockHandler): Promise<MockServer> {
  const server = await startMockServer(handler);
  onTestFinished(server.close);
  return server;
}
