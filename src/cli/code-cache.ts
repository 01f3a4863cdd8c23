import { lstatSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";

/**
 * Runs a bundle, and the bundles beside it that it requires, from the bytecode that earlier starts left. Node's own
 * compile cache needs Node 22 and holds no function that is compiled lazily, which is nearly all of them.
 * The bytecode grows by what each new `use` has needed.
 */
export function requireCached(file: string, use: string, folder = privateFolder()): unknown {
  const plain = createRequire(file);
  if (!folder || plain.cache[file]) return plain(file);
  const source = readFileSync(file);
  const path = join(folder, `${basename(file)}-${crc32(`${file} ${process.execPath}`)}`);
  // V8 checks its own version and flags, but of the source only the length, and of the bytecode nothing.
  const seal = (bytecode: Buffer) => crc32(bytecode, crc32(source));
  const { uses = [], bytecode } = readCache(path, seal) ?? {};
  const wrapped = `(function(exports,require,module,__filename,__dirname){${source}\n})`;
  const script = new Script(wrapped, { filename: file, cachedData: bytecode });
  const known = script.cachedDataRejected ? [] : uses;
  if (atExit.length === 0) process.on("exit", (code) => atExit.map((save) => save(code)));
  atExit.push((code) => {
    const now = crc32(`${use} ${code}`);
    if (!known.includes(now) && known.length < MOST_USES) writeCache(path, [...known, now], script, seal);
  });

  const module = { exports: {} } as NodeJS.Module;
  plain.cache[file] = Object.assign(module, { loaded: true });
  const require = (id: string) =>
    /^\.\/[^/]+\.js$/.test(id) ? requireCached(join(dirname(file), id), use, folder) : plain(id);
  script.runInThisContext()(module.exports, Object.assign(require, plain), module, file, dirname(file));
  return module.exports;
}

const MOST_USES = 64;
const atExit: ((code: number) => void)[] = [];

type Seal = (bytecode: Buffer) => number;

/** Bytecode is run as it is, so nobody else may be able to write it. Windows gives each user a temporary folder. */
function privateFolder(): string {
  if (process.env.NODE_DISABLE_COMPILE_CACHE || process.env.NODE_V8_COVERAGE) return "";
  const user = process.getuid?.();
  const folder = join(tmpdir(), `evallens-code-${user ?? "cache"}`);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const stats = lstatSync(folder);
    return user === undefined || (stats.isDirectory() && stats.uid === user && !(stats.mode & 0o022)) ? folder : "";
  } catch {
    return "";
  }
}

/** A line of JSON, and then the bytecode. */
function readCache(path: string, seal: Seal): { uses: number[]; bytecode: Buffer } | undefined {
  try {
    const bytes = readFileSync(path);
    const start = bytes.indexOf("\n") + 1;
    const [sealed, ...uses] = JSON.parse(bytes.toString("latin1", 0, start));
    const bytecode = bytes.subarray(start);
    return seal(bytecode) === sealed ? { uses, bytecode } : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(path: string, uses: number[], script: Script, seal: Seal): void {
  const draft = `${path}.${process.pid}`;
  try {
    try {
      const bytecode = script.createCachedData();
      writeFileSync(draft, Buffer.concat([Buffer.from(`${JSON.stringify([seal(bytecode), ...uses])}\n`), bytecode]));
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  } catch {
    // The next start compiles again.
  }
}
