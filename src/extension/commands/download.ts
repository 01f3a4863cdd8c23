import vscode = require("vscode");

import { clip, formatCount, plural } from "../../core/wording.js";
import type { DownloadProgress } from "../../workspace/benchmarks/download-benchmark.js";
import { withoutLinks } from "../plain-text.js";
import type { Project } from "../projects/project.js";
import { requireTrust } from "../running/trust.js";
import { tell } from "../tell.js";

/** Fetches a benchmark's data with progress, showing its licence. True when all of it has come. */
export async function download(project: Project, benchmark: string, subjects?: string[]): Promise<boolean> {
  if (!requireTrust()) return false;
  const { downloadBenchmark } = await import("../../workspace/benchmarks/download-benchmark.js");
  const aborter = new AbortController();
  const title = withoutLinks(`Downloading ${benchmark}`);
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  const result = await vscode.window.withProgress(options, async (progress, token) => {
    token.onCancellationRequested(() => aborter.abort());
    const onProgress = ({ done, total, licence }: DownloadProgress) =>
      progress.report({
        message: withoutLinks(`${formatCount(done)} of ${plural(total, "subject")}. Licence: ${licence}`),
        increment: done > 0 ? 100 / total : 0,
      });
    try {
      return await downloadBenchmark(await project.open(), benchmark, { signal: aborter.signal, subjects, onProgress });
    } catch (thrown) {
      if (!aborter.signal.aborted) throw thrown;
    } finally {
      project.settingsChanged();
    }
  });
  if (!result) return false;

  const { downloaded, failed, licence } = result;
  const [first] = failed;
  if (!first) {
    tell(`Downloaded ${plural(downloaded.length, "subject")} of ${benchmark}. Licence: ${licence}`);
    return true;
  }
  const names = clip(failed.map(({ subject }) => subject).join(", "), 120);
  const message = `${plural(failed.length, "subject")} of ${benchmark} did not come (${names}). ${first.message}`;
  const pressed = await vscode.window.showErrorMessage(withoutLinks(message), "Try Again", "Set a Mirror");
  if (pressed === "Set a Mirror")
    await vscode.commands.executeCommand("workbench.action.openSettings", "evallens.mirror");
  return pressed === "Try Again" && download(project, benchmark, subjects);
}
