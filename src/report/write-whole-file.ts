import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { chmod, mkdir, open, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { patiently } from "../core/busy-files.js";

/** Writes a file, and its folder if need be. Whatever fails, the path holds the old content or all of the new. */
export async function writeWholeFile(path: string, content: string | AsyncIterable<string>): Promise<void> {
  const parts = typeof content === "string" ? [content] : content;
  const earlier = await stat(path).catch(() => undefined);
  // A pipe or a device has no content to keep, and must not be replaced by a file.
  if (earlier && (!earlier.isFile() || STANDARD_STREAM.test(path))) return pipeline(parts, createWriteStream(path));

  const target = earlier ? await realpath(path) : path;
  await mkdir(dirname(target), { recursive: true });
  const draft = join(dirname(target), `.${randomUUID().slice(0, 8)}.tmp`);
  const file = await patiently(() => open(draft, "wx", earlier?.mode));
  try {
    await pipeline(parts, file.createWriteStream());
    // Some network and removable drives have no modes.
    if (earlier) await chmod(draft, earlier.mode).catch(() => {});
    await patiently(() => rename(draft, target));
  } catch (thrown) {
    await file.close();
    await patiently(() => rm(draft, { force: true }));
    throw thrown;
  }
}

/** These look like files when the shell redirects them to one. */
const STANDARD_STREAM = /^\/dev\/(stdout$|stderr$|fd\/)/;
