import { chmod, cp, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { buildInChunks } from "./build-in-chunks.js";
import { writeNotices } from "./notices.js";
import writeSchemas from "./schemas.js";

/** Large packages get a file each, so that a command or an activation parses only those that it uses. */
const VENDORS = [
  "openai",
  "ajv",
  "yaml",
  "nunjucks",
  "hyparquet",
  "hyparquet-compressors",
  "fflate",
  "read-excel-file/universal",
  "zod/v4",
  "aws4fetch",
];

/** The AI SDK's providers share one copy of zod. */
const AI_SDK = ["@ai-sdk/anthropic/internal", "@ai-sdk/google/internal", "@ai-sdk/amazon-bedrock"];

const vendorFile = (name: string) => `vendor-${name.replace(/^@.*?\/|\/.*/g, "")}`;

const splitVendors: Plugin = {
  name: "split-vendors",
  setup(bundler) {
    bundler.onResolve({ filter: new RegExp(`^(${[...VENDORS, ...AI_SDK].join("|")})$`) }, ({ path, importer }) =>
      // A package has its own version of another provider's.
      AI_SDK.includes(path) && importer.includes("node_modules")
        ? undefined
        : { path: `./${vendorFile(path)}.js`, external: true },
    );
    // As JSON it is read faster than as code, and only when a price is wanted.
    bundler.onResolve({ filter: /price-list\.json$/ }, () => ({ path: "./price-list.json", external: true }));
  },
};

const splitBabel: Plugin = {
  name: "split-babel",
  setup(bundler) {
    bundler.onResolve({ filter: /babel\.cjs$/ }, () => ({ path: "./vendor-babel.js", external: true }));
  },
};

const forNode: BuildOptions = {
  bundle: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  outdir: "dist",
  minify: true,
  mainFields: ["module", "main"],
  // Packages pass import.meta.url to createRequire, which takes a path as well.
  define: { DIST_DIR: "__dirname", "import.meta.url": "__filename" },
  supported: { "dynamic-import": false },
  logLevel: "warning",
  metafile: true,
};

const require = createRequire(import.meta.url);

/** The SDK's hundreds of ES modules become one scope, which starts faster than a wrapper around each. */
const entryOf = (name: string) =>
  name === "openai" ? fileURLToPath(import.meta.resolve(name)) : require.resolve(name);

await rm("dist", { recursive: true, force: true });
const bundles = await Promise.all([
  build({
    ...forNode,
    entryPoints: {
      index: "src/index.ts",
      // One file, which `launch.ts` runs from cached bytecode. What it loads by import() is still evaluated only then.
      "cli-main": "src/cli/main.ts",
      cli: "src/cli/launch.ts",
      "mcp-relay": "src/extension/agents/relay.ts",
    },
    plugins: [splitVendors],
  }),
  buildInChunks(
    {
      ...forNode,
      entryPoints: { extension: "src/extension/activate.ts" },
      external: ["vscode"],
      plugins: [splitVendors],
    },
    "extension",
  ),
  build({
    ...forNode,
    entryPoints: Object.fromEntries(VENDORS.map((name) => [vendorFile(name), entryOf(name)])),
  }),
  build({
    ...forNode,
    entryPoints: Object.fromEntries(AI_SDK.map((name) => [vendorFile(name), fileURLToPath(import.meta.resolve(name))])),
    // They would fill their defaults from the user's keys and addresses, which only our own rules may read.
    define: { ...forNode.define, "process.env": "{}" },
    plugins: [splitVendors],
  }),
  build({
    ...forNode,
    entryPoints: { "script-host": "src/targets/scripts/script-host.ts" },
    // The user's ES modules need a real import(), and jiti's CommonJS entry loads Babel only on a cache miss.
    supported: { "dynamic-import": true },
    alias: { jiti: require.resolve("jiti") },
    plugins: [splitBabel],
  }),
  build({
    entryPoints: { viewer: "webview/main.tsx", "viewer.data": "webview/data/main.tsx" },
    bundle: true,
    minify: true,
    outdir: "dist",
    target: "es2022",
    loader: { ".ttf": "dataurl", ".svg": "text" },
    logLevel: "warning",
    metafile: true,
  }),
]);
await cp(resolve(require.resolve("jiti"), "../../dist/babel.cjs"), "dist/vendor-babel.js");
await cp("src/targets/scripts/script-host.py", "dist/script-host.py");
await cp("src/targets/watching/hook.py", "dist/script-host.hook.py");
await cp("src/targets/models/price-list.json", "dist/price-list.json");
await writeNotices(bundles.flatMap(({ metafile }) => metafile ?? []));

// ESM users get the CommonJS bundle by name, so a program that loads both has one copy of the engine.
const names = Object.keys(require(resolve("dist/index.js"))).join(", ");
await writeFile("dist/index.mjs", `import library from "./index.js";\nexport const { ${names} } = library;\n`);
await chmod("dist/cli.js", 0o755);
await writeSchemas();

// An extension's page loads pictures and links from the web only, so those within the project would show as broken.
const readme = await readFile("README.md", "utf8");
const withoutPictures = readme.replace(/^!\[.*\]\((?!https:).*\)\n\n/gm, "");
await writeFile("dist/README.md", withoutPictures.replace(/\[([^\]]+)\]\((?!https:)[^)]+\)/g, "$1"));
