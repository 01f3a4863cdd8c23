import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hashOf } from "../../core/hash.js";
import type { StandIn } from "../../core/target-spec.js";
import { interceptFs } from "./watch-files.js";

/** Copies, outside the workspace, that an app is given in place of one of its files. */
export function standInsFor(path: string) {
  let folder: string | undefined;
  return {
    make(text: string): StandIn & { wasRead(): boolean } {
      folder ??= fs.mkdtempSync(join(tmpdir(), "evallens-"));
      const copy = join(folder, hashOf(text));
      fs.writeFileSync(copy, text);
      // An app that makes the file itself has read its own text.
      return { path, copy, wasRead: () => fs.existsSync(`${copy}.read`) && fs.readFileSync(copy, "utf8") === text };
    },
    remove: () => folder && fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 }),
  };
}

/** Holds a `StandIn` as JSON, for a host. script-host.py has the same name. */
export const STAND_IN_VARIABLE = "EVALLENS_STAND_IN";

/** In a host: whoever opens the file gets the copy, and leaves a mark beside it. */
export function useStandIn({ path, copy }: StandIn): void {
  const { writeFileSync } = fs;
  const real = fs.realpathSync.native(path);
  const isOurs = (given: unknown) => {
    try {
      return fs.realpathSync.native(given as string) === real;
    } catch {
      return false;
    }
  };
  interceptFs("stat", ([given, ...rest]) => [isOurs(given) ? copy : given, ...rest]);
  interceptFs("open readFile openAsBlob copyFile writeFile appendFile", ([given, ...rest]) => {
    if (!isOurs(given)) return [given, ...rest];
    writeFileSync(`${copy}.read`, "");
    return [copy, ...rest];
  });
  syncBuiltinESMExports();
}
