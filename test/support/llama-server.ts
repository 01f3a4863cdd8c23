import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { vi } from "vitest";
import { LLAMA_CPP, TRAINED_MODEL } from "../../scripts/test-tools.js";
import { startMockServer } from "./mock-server.js";
import { PROJECT } from "./paths.js";

const PROGRAM = join(LLAMA_CPP.prefix, LLAMA_CPP.program);
const RANDOM_MODEL = resolve(PROJECT, "../shared/models/tiny-random.gguf");

export const HAS_LLAMA = existsSync(PROGRAM) && existsSync(RANDOM_MODEL);
export const HAS_TRAINED_MODEL = existsSync(PROGRAM) && existsSync(TRAINED_MODEL.file);

export interface LlamaServer {
  url: string;
  close(): Promise<void>;
}

/** A real llama.cpp server. Its model has random weights: the text is noise, and ends only at a token cap. */
export function startLlamaServer(key: string): Promise<LlamaServer> {
  return serve(RANDOM_MODEL, ["--chat-template", "chatml", "--api-key", key]);
}

/** The same server with a small instruction model, which answers in earnest and is mostly wrong. */
export function startTrainedModel(): Promise<LlamaServer> {
  return serve(TRAINED_MODEL.file, []);
}

async function serve(model: string, flags: string[]): Promise<LlamaServer> {
  const { url, origin, close: freePort } = await startMockServer(() => "");
  await freePort();
  const address = ["--host", "127.0.0.1", "--port", new URL(origin).port];
  const settings = ["-c", "4096", "-np", "2", "-t", "1", ...flags];
  const server = spawn(PROGRAM, ["-m", model, ...address, ...settings], { stdio: "ignore" });
  const exited = once(server, "exit");
  const close = async () => {
    server.kill("SIGKILL");
    await exited;
  };
  const healthy = () =>
    fetch(`${origin}/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  try {
    await vi.waitUntil(healthy, { timeout: 120_000, interval: 200 });
  } catch (error) {
    await close();
    throw error;
  }
  return { url, close };
}
