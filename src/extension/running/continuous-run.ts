import { AGENT_LIMITS } from "../../core/estimate.js";
import { formatCount } from "../../core/wording.js";
import { Spending } from "../../engine/spending.js";
import type { Subject } from "../commands/subject.js";
import { context, keep, log } from "../lifetime.js";
import { projects } from "../projects/projects.js";
import { execute, requireTrust, tell, withoutIcons } from "../prompts.js";
import { changedOnSave } from "./changed-on-save.js";
import { type RunOptions, runner } from "./runner.js";
import { tasksFor } from "./tasks.js";

import vscode = require("vscode");

/** Runs what each save changes among these tests, until the token is cancelled. All that is watched shares one budget. */
export async function runOnSave(watch: Watch, token: vscode.CancellationToken): Promise<void> {
  current ??= start();
  const starting = current;
  const session = await starting;
  if (!session) {
    if (current === starting) current = undefined;
    return turnOff();
  }
  const leave = () => {
    session.watches.delete(watch);
    if (session.watches.size > 0) return;
    if (current === starting) current = undefined;
    session.dispose();
  };
  session.watches.add(watch);
  if (token.isCancellationRequested) leave();
  else token.onCancellationRequested(leave);
}

interface Watch {
  /** Asked at each save, since files and cases come and go. */
  subjects(): Promise<Subject[]>;
  /** A new one for each run: the editor would add to the finished run of a request that it has seen, and show nothing. */
  origin(): vscode.TestRunRequest;
}

let current: Promise<ContinuousRun | undefined> | undefined;

/** The editor has no way to end only our own. */
const STOP = "testing.stopContinuousRun";
const turnOff = async () => void (await execute(STOP));

async function start(): Promise<ContinuousRun | undefined> {
  if (!requireTrust()) return undefined;
  const amount = (text: string) => (/^\s*\$?\d*[.]?\d+\s*$/.test(text) ? Number(text.replace("$", "")) : undefined);
  const typed = await vscode.window.showInputBox({
    title: "Run What Changed on Each Save",
    prompt: `The most to spend, in US dollars, until you turn this off. Calls of unknown cost, as to your own system, stop at ${formatCount(AGENT_LIMITS.calls)}.`,
    value: context.workspaceState.get("continuousBudget", AGENT_LIMITS.usd).toString(),
    ignoreFocusOut: true,
    validateInput: (text) => (amount(text) === undefined ? "Type an amount, such as 0.50." : undefined),
  });
  const usd = amount(typed ?? "");
  if (usd === undefined) return undefined;
  await context.workspaceState.update("continuousBudget", usd);
  const spending = new Spending((await projects.all[0]?.engine.open())?.settings.budgetMaxTokens);
  spending.cap.limit(usd, ADVICE);
  return new ContinuousRun(spending, { usd, calls: AGENT_LIMITS.calls });
}

const ADVICE = "The continuous run is off. Turn it on again for a new budget.";

class ContinuousRun {
  readonly watches = new Set<Watch>();
  private readonly saved = new Set<string>();
  private readonly status = vscode.window.createStatusBarItem("continuous", vscode.StatusBarAlignment.Left, -2);
  private readonly listeners: vscode.Disposable[];
  private timer?: NodeJS.Timeout;
  /** One run at a time. What is saved meanwhile is taken up after it. */
  private queue: Promise<unknown> = Promise.resolve();
  private isOff = false;

  constructor(
    private readonly spending: Spending,
    private readonly limits: { usd: number; calls: number },
  ) {
    const whileTyping = new WeakSet<vscode.TextDocument>();
    this.listeners = [
      this.status,
      vscode.workspace.onWillSaveTextDocument(({ document, reason }) => {
        if (reason === vscode.TextDocumentSaveReason.AfterDelay) whileTyping.add(document);
      }),
      vscode.workspace.onDidSaveTextDocument((document) => {
        if (document.uri.scheme !== "file") return;
        this.saved.add(document.uri.fsPath);
        clearTimeout(this.timer);
        const run = () => {
          this.timer = undefined;
          this.queue = this.queue.then(() => this.runSaved()).catch((thrown) => log.error(thrown));
        };
        this.timer = setTimeout(run, whileTyping.delete(document) ? AFTER_AUTO_SAVE_MS : AFTER_SAVE_MS);
      }),
    ];
    Object.assign(this.status, { name: "EvalLens Continuous Run", command: STOP });
    this.show();
    keep(this);
  }

  dispose(): void {
    this.isOff = true;
    clearTimeout(this.timer);
    for (const listener of this.listeners) listener.dispose();
    void runner.cancel([...runner.active].filter(({ options }) => options.isUnattended));
  }

  private async runSaved(): Promise<void> {
    const watched = (await Promise.all([...this.watches].map((watch) => watch.subjects()))).flat();
    // A run that was clicked may be buying these very replies.
    const going = [...runner.active].filter(({ cases }) => watched.some(({ entry }) => cases.has(entry)));
    await Promise.all(going.map(({ ended }) => ended));
    if (this.isOff || this.timer || this.saved.size === 0) return;
    const saved = [...this.saved];
    this.saved.clear();
    for (const path of saved) for (const { catalog } of projects.all) catalog.textChanged(path);
    const unsaved = vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty).map(({ uri }) => uri.fsPath);
    const { subjects, waiting } = await changedOnSave(watched, saved, unsaved);
    let isUsedUp = false;
    const plan: RunOptions["plan"] = async (request, flags, project) => {
      const made = await project.engine.plan(request, { flags, cap: this.spending.cap });
      const held = await this.spending
        .hold(made, this.limits.calls, "a continuous run", ADVICE)
        .catch(async (thrown) => {
          isUsedUp = true;
          await made.close();
          throw thrown;
        });
      // It may be turned off while the plan is made.
      return { ...held, execute: async (options) => (this.isOff ? [] : held.execute(options)) };
    };
    const options = { plan, origin: [...this.watches][0]?.origin(), isUnattended: true };
    const finished = this.isOff ? [] : await runner.run(tasksFor(subjects, { only: "changed" }), options);
    if (this.isOff) return;
    const stop = finished.find(({ header }) => header.stop?.kind === "budget")?.header.stop;
    if (stop) tell(stop.message.includes(ADVICE) ? stop.message : `${stop.message} ${ADVICE}`, "Warning");
    if (stop || isUsedUp) await turnOff();
    else this.show(waiting[0]);
  }

  private show(waiting?: string): void {
    const spent = this.spending.describe(this.limits);
    this.status.text = `$(${waiting ? "warning" : "eye"}) On save: ${withoutIcons(waiting ?? spent)}`;
    this.status.tooltip = `EvalLens runs what changed on each save: ${spent}. Click to turn it off.`;
    this.status.show();
  }
}

/** Save All is one run. */
const AFTER_SAVE_MS = 300;
/** Auto-save comes at any pause in a sentence, and half a prompt is not worth paying for. */
const AFTER_AUTO_SAVE_MS = 5000;
