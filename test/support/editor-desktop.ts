// `npm run test:desktop`: the tests of test/editor/host in desktop VS Code, which this downloads.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runTests } from "@vscode/test-electron";
import { localProvidersAt } from "./editor.js";
import { buildHostTests } from "./editor-companion.js";
import { startMockServer } from "./mock-server.js";
import { PROJECT } from "./paths.js";

const home = mkdtempSync(join(tmpdir(), "evallens-"));
const [folder, companion] = [join(home, "shop"), join(home, "companion")];
const services = await startMockServer(() => ({ status: 404, json: {} }));
try {
  for (const path of [folder, companion]) mkdirSync(path);
  // The environment outranks the tests' .env, so the developer's own keys and endpoints are blanked.
  const own = Object.keys(process.env).filter((name) =>
    /^(LLM|EVALLENS)_|_(API_KEY|BASE_URL)$|^RESULTS_DIR$/.test(name),
  );
  await runTests({
    extensionDevelopmentPath: [PROJECT, companion],
    extensionTestsPath: await buildHostTests(companion),
    extensionTestsEnv: { ...Object.fromEntries(own.map((name) => [name, ""])), ...localProvidersAt(services.origin) },
    launchArgs: [folder, "--disable-extensions", "--disable-workspace-trust", `--user-data-dir=${join(home, "user")}`],
  });
} finally {
  await services.close();
  rmSync(home, { recursive: true, force: true, maxRetries: 10 });
}
