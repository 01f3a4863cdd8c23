import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { type BuildOptions, build, transform } from "esbuild";

/**
 * Builds CommonJS with a file for what each `import()` loads, so that activation does not parse the whole engine.
 * esbuild splits only ES modules, so each chunk is converted afterwards.
 */
export async function buildInChunks(options: BuildOptions, prefix: string): Promise<void> {
  const { platform, target, minify, supported } = options;
  const chunked = { format: "esm", splitting: true, chunkNames: `${prefix}-[hash]`, supported: {} } as const;
  const { outputFiles } = await build({ ...options, ...chunked, write: false });
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, { format: "cjs", platform, target, minify, supported });
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, code);
  }
}
