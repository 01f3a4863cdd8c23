import { cpSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { UsageError } from "../../../src/core/errors.js";
import type { Result } from "../../../src/core/result.js";
import type { RunHeader } from "../../../src/core/run.js";
import { Catalog } from "../../../src/workspace/catalog/catalog.js";
import { setBaselines } from "../../../src/workspace/gate/baseline.js";
import { gateRuns } from "../../../src/workspace/gate/gate-runs.js";
import { requestToResume } from "../../../src/workspace/history/resume.js";
import { unfinishedRuns } from "../../../src/workspace/history/unfinished.js";
import { planRun } from "../../../src/workspace/planning/plan-run.js";
import { failedCases } from "../../../src/workspace/planning/run-again.js";
import type { RunRequest } from "../../../src/workspace/planning/run-request.js";
import { planPrune, prune } from "../../../src/workspace/results/prune.js";
import { executePlan } from "../../../src/workspace/running/execute-plan.js";
import { openWorkspace, type WorkspaceOptions } from "../../../src/workspace/workspace.js";
import { startMockServer } from "../../support/mock-server.js";
import { resultFiles } from "../../support/stored-results.js";
import { tempFolder, writeFiles } from "../../support/temp-folder.js";
import { openPanel } from "../viewer/open-panel.js";
import { type CaseId, IDS, statusOf, Truth } from "./truth.js";

const id = fc.constantFrom(...IDS);
const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ edit: fc.constantFrom("prompt", "criterion", "system prompt"), id }) },
  {
    weight: 8,
    arbitrary: fc.record({
      run: fc.constantFrom("all", "one", "changed", "resume", "--resume"),
      id,
      says: fc.constantFrom("yes", "yes", "no"),
      ends: fc.constantFrom("finish", "finish", "cancel", "kill"),
      after: fc.nat(IDS.length),
    }),
  },
  { weight: 1, arbitrary: fc.record({ delete: fc.nat(3) }) },
  { weight: 1, arbitrary: fc.constantFrom("rename", "prune") },
);
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

it("keeps every view true, passes nothing stale and buys nothing twice, whatever is done in whatever order", async () => {
  const model = await numberingModel();
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 14, size: "max" }), async (steps) => {
      const folder = new Folder(model);
      await folder.saveBaseline();
      for (const one of steps) {
        await folder.take(one);
        await folder.checkViews();
      }
    }),
    { seed: 1, numRuns: 80 },
  );
}, 180_000);

/** It numbers its replies, so that each can be traced to the call that bought it. */
async function numberingModel() {
  const model = { says: "yes", calls: [] as { request: string; reply: string }[], url: "" };
  const server = await startMockServer(({ body }) => {
    const reply = `${model.says} ${model.calls.length}`;
    model.calls.push({ request: body.messages?.map(({ content }) => content).join(" ") ?? "", reply });
    return reply;
  });
  onTestFinished(server.close);
  return Object.assign(model, { url: server.url });
}

const FIRST_NAME = "a.eval.json";

/** A workspace with an editor that stays open on it, beside the truth about it. */
class Folder {
  private readonly truth = new Truth();
  private readonly root = tempFolder();
  private readonly results = join(this.root, "results");
  private name = FIRST_NAME;
  private readonly catalog = this.openCatalog();
  private readonly panel = openPanel(this.root);

  constructor(private readonly model: Awaited<ReturnType<typeof numberingModel>>) {
    const dotEnv = `LLM_BASE_URL=${model.url}\nLLM_MODEL=m\nMAX_RETRIES=0\nEVALLENS_CONCURRENCY=1\n`;
    writeFiles(this.root, { ".env": dotEnv, [this.name]: this.truth.file });
  }

  /** Of a run that passed, and is no longer among the results. */
  async saveBaseline(): Promise<void> {
    this.model.says = "yes";
    await executePlan(await planRun(this.open(), { files: [this.name] }));
    await setBaselines(this.open(), this.name, {}, "baseline.json");
    rmSync(this.results, { recursive: true });
  }

  async take(step: Step): Promise<void> {
    const { truth } = this;
    if (step === "rename") this.rename();
    else if (step === "prune") await this.prune();
    else if ("run" in step) await this.run(step);
    else if ("delete" in step) {
      const name = truth.runs.at(-1 - step.delete)?.name;
      if (!name) return;
      for (const path of resultFiles(this.root, `*/${name}.*`)) rmSync(path);
      truth.remove(name);
    } else {
      // Each edit undoes the same one before it.
      const toggled = (text: string) => (text.endsWith("!") ? text.slice(0, -1) : `${text}!`);
      const edited = truth.cases[step.id];
      if (step.edit === "prompt") edited.prompt = toggled(edited.prompt);
      else if (step.edit === "criterion") edited.wants = edited.wants === "yes" ? "no" : "yes";
      else truth.system = toggled(truth.system);
      writeFiles(this.root, { [this.name]: truth.file });
      this.catalog.textChanged(this.path);
    }
    // As the editor's watchers do.
    if (typeof step === "string" || !("edit" in step)) this.catalog.resultsChanged();
    this.panel.lists.refresh();
  }

  async checkViews(): Promise<void> {
    const { truth } = this;
    const answers = IDS.flatMap((id) => truth.current(id) ?? []);
    const failed = answers.filter((answer) => statusOf(answer) === "failed").map(({ id }) => id);

    for (const [which, catalog] of Object.entries({ open: this.catalog, reloaded: this.openCatalog() })) {
      const listing = await catalog.add(this.path).list();
      const states = IDS.map((id) => listing.stateOf(id)?.kind ?? "notRun");
      expect(states, `the ${which} catalog`).toEqual(IDS.map((id) => truth.stateOf(id)));
      expect(listing.failing(), "Run Failed").toEqual(failed);
      expect(await listing.changed(), "Run Changed").toEqual(this.changed);
    }

    const source = { kind: "latest", suite: { kind: "file", name: this.name } } as const;
    const { items } = await this.panel.ask("page", { source, filter: { show: "all" }, start: 0, count: 10 });
    const lines = items.flatMap((item) =>
      "key" in item ? `${item.key} ${item.cells[0]?.status} ${item.cells[0]?.reply}` : [],
    );
    expect(lines.sort(), "Failures").toEqual(answers.map((one) => `${one.id} ${statusOf(one)} ${one.reply}`));
    const { passed = 0, total = 0 } = (await this.panel.ask("overview", { source })).runs[0]?.summary ?? {};
    const fresh = answers.filter((answer) => truth.isFresh(answer));
    expect([passed, total], "the figures of Failures").toEqual([
      fresh.filter((one) => statusOf(one) === "passed").length,
      fresh.length,
    ]);

    const asked = await failedCases(this.open(), { files: [this.name] }).catch(refusal);
    expect(asked, "--failed").toEqual(answers.length > 0 ? failed : expect.stringContaining("has not been run"));

    const unfinished = (await unfinishedRuns(this.open)).map(({ header, left }) => [basename(header.id), left]);
    expect(unfinished, "Unfinished Runs").toEqual(
      truth.left.length > 0 ? [[truth.lastRun?.name, truth.left.length]] : [],
    );

    const gated = await gateRuns(this.open(), { name: join(this.root, "baseline.json") }, { name: this.name }).then(
      ({ verdict }) => verdict,
      refusal,
    );
    const states = IDS.map((id) => truth.stateOf(id, truth.lastRun?.began));
    if (!truth.lastRun) expect(gated, "the gate").toContain("no stored run");
    else if (states.includes("stale")) expect(gated, "the gate").toContain("has changed since");
    // Under another name, only an unedited case shows that the baseline is this file's.
    else if (this.name !== FIRST_NAME && IDS.every((id) => truth.isEdited(id) || truth.left.includes(id)))
      expect(gated, "the gate").toBe("inconclusive");
    else if (states.includes("failed")) expect(gated, "the gate").toBe("fail");
    // The gate also doubts a pass on cases that were edited since the baseline.
    else if (states.includes("notRun") || IDS.some((id) => truth.isEdited(id)))
      expect(gated, "the gate").toBe("inconclusive");
    else expect(gated, "the gate").toBe("pass");
  }

  private async run({ run: how, id, says, ends, after }: Extract<Step, { run: string }>): Promise<void> {
    const { truth, model } = this;
    const asking = await this.requestFor(how, id);
    if (!asking) return;
    const resumed = asking.request.resume ? truth.lastRun : undefined;
    const free = IDS.filter((id) =>
      resumed
        ? truth.canResumeFrom(resumed, id)
        : how === "changed" && truth.current(id)?.request === truth.requestOf(id),
    );
    const own = (id: CaseId) => truth.answers.findLast((one) => one.run === resumed?.name && one.id === id);
    const due = IDS.filter((one) => {
      const answer = own(one);
      return how === "one"
        ? one === id
        : how === "changed"
          ? this.changed.includes(one)
          : !answer || !truth.isFresh(answer);
    });

    model.says = says;
    const callsBefore = model.calls.length;
    const { header, rows, killed } = await this.execute(asking, ends, after);
    const bought = model.calls.slice(callsBefore);
    expect(
      rows.map(({ question_id }) => question_id),
      "the cases answered",
    ).toEqual(ends === "finish" ? due : due.slice(0, after));

    const name = basename(header.id);
    truth.now++;
    for (const { question_id, model_answer: reply, status, reused, resumed: carried } of rows) {
      const id = question_id as CaseId;
      const answer = {
        id,
        run: name,
        at: truth.now,
        request: truth.requestOf(id),
        wants: truth.cases[id].wants,
        reply,
      };
      const isNew = bought.some((call) => call.reply === reply);
      expect(model.calls, "a reply is to its own request").toContainEqual({ request: answer.request, reply });
      expect(Boolean(reused || carried), "a stored reply is marked").toBe(!isNew);
      if (free.includes(id)) expect(isNew, `${id} was bought again`).toBe(false);
      if (how === "all" || how === "one") expect(isNew, "Run asks the model").toBe(true);
      expect(status).toBe(statusOf(answer));
      // A run's file keeps one row of each case.
      truth.answers = [...truth.answers.filter((old) => old.run !== name || old.id !== id), answer];
    }
    expect(
      rows.map((row) => row.model_answer),
      "no paid reply is lost",
    ).toEqual(expect.arrayContaining(bought.map(({ reply }) => reply)));

    const whole = how !== "one" && (how !== "changed" || due.length === IDS.length);
    if (!whole && rows.length === 0) return;
    const finished = !killed && rows.length === due.length;
    truth.runs = [
      ...truth.runs.filter((run) => run.name !== name),
      { name, whole, began: resumed?.began ?? truth.now, finished },
    ];
  }

  /** What the editor or the command line would ask for; nothing, where it would offer nothing. */
  private async requestFor(how: Extract<Step, { run: string }>["run"], id: CaseId): Promise<Asking | undefined> {
    const files = [this.name];
    if (how === "resume") {
      const [unfinished] = await unfinishedRuns(this.open);
      return unfinished && requestToResume(unfinished.header);
    }
    if (how !== "changed")
      return { request: { files, cases: how === "one" ? [id] : undefined, resume: how === "--resume" } };
    const { changed } = this;
    if (changed.length === 0) return undefined;
    return { request: { files, cases: changed.length < IDS.length ? changed : undefined, only: "changed" } };
  }

  /** A kill leaves the folder as it was at that moment, with no live process behind its lock. */
  private async execute({ request, flags }: Asking, ends: string, after: number) {
    const plan = await planRun(this.open(flags), request);
    const following = this.catalog.follow(plan);
    const stop = new AbortController();
    const atDeath = join(this.root, "at-death");
    const rows: Result[] = [];
    const [run] = await executePlan(plan, {
      signal: stop.signal,
      onEvent: (event) => {
        following.onEvent(event);
        this.panel.lists.onRunEvent(event);
        if (event.type === "result") rows.push(event.result);
        if (ends === "finish" || stop.signal.aborted || event.type === "finish" || rows.length < after) return;
        if (ends === "kill")
          cpSync(this.results, atDeath, { recursive: true, filter: (path) => !path.endsWith(".lock") });
        stop.abort();
      },
    });
    following.end();
    const killed = ends === "kill" && stop.signal.aborted;
    if (killed) {
      rmSync(this.results, { recursive: true });
      renameSync(atDeath, this.results);
    }
    return { header: run?.header as RunHeader, rows, killed };
  }

  private rename(): void {
    if (!this.truth.isRecognisable) return;
    const from = this.path;
    this.name = `a${this.name}`;
    renameSync(from, this.path);
    this.catalog.remove(from);
  }

  private async prune(): Promise<void> {
    const { truth } = this;
    const seen = () => [IDS.map((id) => truth.current(id)), truth.lastRun, truth.left];
    const before = seen();
    for (const { id } of await prune(this.open(), await planPrune(this.open()))) truth.remove(basename(id));
    expect(seen(), "what pruning keeps").toEqual(before);
  }

  private get changed(): CaseId[] {
    return IDS.filter((id) => ["stale", "notRun"].includes(this.truth.stateOf(id)));
  }

  private get path(): string {
    return join(this.root, this.name);
  }

  private readonly open = (flags?: WorkspaceOptions["flags"]) => openWorkspace({ root: this.root, env: {}, flags });

  private openCatalog(): Catalog {
    const host = { root: this.root, pickedModels: () => undefined, isUnsaved: () => false, log() {} };
    return new Catalog({ ...host, workspace: async () => this.open() }, () => {});
  }
}

interface Asking extends Pick<WorkspaceOptions, "flags"> {
  request: RunRequest;
}

function refusal(thrown: unknown): string {
  if (thrown instanceof UsageError) return thrown.message;
  throw thrown;
}
