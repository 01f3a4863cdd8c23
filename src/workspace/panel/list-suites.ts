import type { Answer } from "../../report/viewer-messages.js";
import { folderOf } from "../../store/names.js";
import { listForeignRuns } from "../foreign-runs.js";
import type { RunIndex } from "./choose-runs.js";

/** The suites that have results. Other tools' files must be read to be listed, so that is done only when asked. */
export async function listSuites(
  { workspace, headers, problems }: RunIndex,
  foreign: boolean,
): Promise<Answer<"suites">> {
  // The leaderboard itself reports the files that cannot be read.
  const others = foreign ? await listForeignRuns(workspace, undefined, () => {}) : [];
  const suites = new Map([...headers, ...others].map(({ suite }) => [`${suite.kind} ${suite.name}`, suite]));
  return { suites: [...suites.values()].map((suite) => ({ ...suite, folder: folderOf(suite) })), problems };
}
