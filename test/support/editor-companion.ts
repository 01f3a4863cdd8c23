import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { PROJECT } from "./paths.js";

/** Makes this folder a small extension, so that a module of the tests can run in the same process as EvalLens. */
export async function buildCompanion(folder: string, module: string, manifest: object = {}): Promise<string> {
  const identity = {
    name: "companion",
    publisher: "evallens-tests",
    version: "0.0.0",
    engines: { vscode: "^1.110.0" },
  };
  writeFileSync(
    join(folder, "package.json"),
    JSON.stringify({ ...identity, main: "./main.js", extensionKind: ["workspace"], ...manifest }),
  );
  const outfile = join(folder, "main.js");
  await bundleForHost(module, outfile);
  return outfile;
}

export async function bundleForHost(module: string, outfile: string): Promise<void> {
  await build({ entryPoints: [join(PROJECT, module)], outfile, bundle: true, platform: "node", external: ["vscode"] });
}

/** The module that both code-server and `@vscode/test-electron` run. It brings a language model of its own. */
export function buildHostTests(folder: string): Promise<string> {
  const languageModelChatProviders = [{ vendor: "fixture", displayName: "Fixture" }];
  return buildCompanion(folder, "test/editor/host/index.ts", { contributes: { languageModelChatProviders } });
}
