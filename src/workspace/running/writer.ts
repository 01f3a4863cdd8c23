import { membersOf } from "../../core/judge/panel.js";
import { isTransportError, type Result, type ResultError } from "../../core/result.js";
import type { Job } from "../../core/run/job.js";
import type { JobOptions } from "../../core/run/run-job.js";
import type { Picked } from "../../core/run.js";
import type { Case } from "../../core/suite.js";
import { pickDefault } from "../planning/pick-defaults.js";
import type { RunRequest, SuiteSource } from "../planning/run-request.js";
import type { OpenTarget, Targets } from "../targets/open-targets.js";
import type { Workspace } from "../workspace.js";

export interface Writer {
  target: OpenTarget;
  /** Where nothing names a writer or a rater. */
  picks: Picked[];
  /** For the runner and the estimate: each request is a case with no check, and its row holds the reply. */
  jobFor(requests: Case[]): Job & { target: OpenTarget; grader(): Promise<OpenTarget> };
}

/** For the work that a writer is opened for. */
export interface WritingOptions extends Pick<JobOptions, "signal" | "onWait"> {
  /** "Proposal 3, 1 kept: 112 of up to 1,500 calls" */
  onProgress?(progress: string): void;
}

interface WriterChoice extends Pick<SuiteSource, "settings">, Partial<Pick<SuiteSource, "suite">> {
  /** The rater, when absent; of a panel, its first member. */
  name?: string;
  /** What a local model says goes to a hosted writer only if the user named one. */
  tested?: OpenTarget;
  request?: RunRequest;
}

/** The model that writes prompts and cases. Needs no key and makes no call. */
export async function openWriter(workspace: Workspace, targets: Targets, options: WriterChoice): Promise<Writer> {
  const { name, tested, suite, request } = options;
  // The rater's headers may hold its key, and another writer may be on another host.
  const settings = name === undefined ? options.settings : { ...options.settings, raterParams: undefined };
  const picks: Picked[] = [];
  const defaultRater = async () => {
    const specs = tested?.kind === "model" ? [{ kind: "model" as const, name: tested.name, model: tested.name }] : [];
    const picked = await pickDefault(workspace, "rater", { settings, suite, request, tested: specs });
    picks.push(picked);
    return picked.name;
  };
  const opened = await targets.openGrader({ role: "judge" }, { settings, writer: name, defaultRater }, tested);
  const [target = opened] = membersOf(opened);
  const jobFor: Writer["jobFor"] = (cases) => ({
    suite: { name: "writer", cases },
    target,
    labels: { benchmark: suite?.name ?? "", model: target.name, template: "writer", rater_model: null },
    repeat: 1,
    window: 1,
    grader: async () => target,
    runScript: targets.runScript,
    secrets: workspace.secrets,
    root: workspace.root,
  });
  return { target, picks, jobFor };
}

/** The error of a request that was never answered, as against an answer that is of no use. */
export function failureIn(row: Result | undefined): ResultError | undefined {
  return row?.error && (isTransportError(row.error) || !row.tokens) ? row.error : undefined;
}
