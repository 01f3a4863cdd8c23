import { onTestFinished } from "vitest";
import { type MockHandler, startMockServer } from "./mock-server.js";
import { runCli, startCli } from "./run-cli.js";
import { type FolderContent, tempFolder } from "./temp-folder.js";

/** A folder whose `.env` points at a loopback model, and the CLI to run in it. */
export async function modelWorkspace(handler: MockHandler, files: FolderContent) {
  const server = await startMockServer(handler);
  onTestFinished(server.close);
  const dotEnv = `LLM_BASE_URL=${server.url}\nLLM_API_KEY=key-from-dot-env\nLLM_MODEL=tiny\nDEFAULT_RATER_MODEL=judge\n`;
  const root = tempFolder({ ".env": dotEnv, ...files });
  return {
    root,
    server,
    cli: (args: string, env?: NodeJS.ProcessEnv) => runCli(root, args.split(" "), env),
    start: (args: string, env?: NodeJS.ProcessEnv) => startCli(root, args.split(" "), env),
    callsTo: (model: string) => server.requests.filter(({ body }) => body.model === model).length,
  };
}

/** Cases `q1`, `q2`… whose prompts are their ids. */
export function numberedCases(count: number, criteria: object = { contains: "ok" }) {
  return Array.from({ length: count }, (_, at) => ({ id: `q${at + 1}`, prompt: `q${at + 1}`, criteria }));
}
