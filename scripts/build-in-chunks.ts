import { mkdir, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { type BuildOptions, build, type Metafile, transform } from "esbuild";

/**
 * Builds CommonJS with a file for what each `import()` loads, so that activation does not parse the whole engine.
 * esbuild splits only ES modules, so each chunk is converted afterwards.
 */
export async function buildInChunks(options: BuildOptions, prefix: string): Promise<{ metafile: Metafile }> {
  const { platform, target, minify, supported } = options;
  const chunked = { format: "esm", splitting: true, chunkNames: `${prefix}-[hash]`, supported: {} } as const;
  const { outputFiles, metafile } = await build({ ...options, ...chunked, write: false, metafile: true });
  const commonJs = Object.entries(metafile.outputs)
    .filter(([, { entryPoint }]) => entryPoint && metafile.inputs[entryPoint]?.format === "cjs")
    .map(([path]) => resolve(path));
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, { format: "cjs", platform, target, minify, supported });
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, commonJs.includes(path) ? code + NAMED_EXPORTS : code);
  }
  return { metafile };
}

/** As a chunk, a CommonJS package has only a default export, and `const { name } = await import()` would get nothing. */
const NAMED_EXPORTS = "module.exports={...module.exports.default,__esModule:true,default:module.exports.default};\n";
