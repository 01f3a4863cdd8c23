import vscode = require("vscode");

import { setImmediate } from "node:timers/promises";
import { groupBy } from "../../core/group-by.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { loadRunner } from "../../engine/editor-engine.js";
import type { Subject } from "../commands/subject.js";
import { keep } from "../lifetime.js";
import { projects, type TestFile } from "../projects/projects.js";
import { execute, withoutIcons } from "../prompts.js";
import { debounced, throttled } from "../throttle.js";
import { LensLine } from "./lens-line.js";
import { type Action, caseLenses, type Lens, topLenses } from "./lenses.js";
import { linesAround, nearbyCases, onMovedAway } from "./nearby-cases.js";
import { promptLenses } from "./prompt-lenses.js";

/** What a lens's command is given. */
type About = Subject | vscode.Uri;

/** Run, the outcome and the price, above each test file, each case, and each prompt or script that cases use. */
export function registerLenses(): void {
  const refresh = throttled(renewLenses, 500);
  const hadLenses = new WeakSet<vscode.TextDocument>();
  const provider: vscode.CodeLensProvider<Place> = {
    onDidChangeCodeLenses: changed.event,
    async provideCodeLenses(document, token) {
      asked.set(document, document.version);
      const start = performance.now();
      const question = {};
      questions.set(document, question);
      // Answers that were held back until now must reach the editor before these lenses do.
      asking.fire();
      await setImmediate();
      const lenses = await lensesFor(document);
      // It must not pass for what the editor was last given.
      if (token.isCancellationRequested) return undefined;
      const places = lenses && (await placesFor(document, lenses, question));
      // For a profiler or the benchmark to observe.
      performance.clearMeasures(performance.measure("evallens: lenses", { start }).name);
      if (lenses) hadLenses.add(document);
      // Half-typed syntax hides every case. Until it is answered the editor keeps the old lenses, so the text does not jump.
      else if (hadLenses.has(document)) await new Promise((resolve) => token.onCancellationRequested(resolve));
      return places;
    },
    resolveCodeLens: async (place, token) => Object.assign(place, { command: await place.findCommand(token) }),
  };
  keep(vscode.languages.registerCodeLensProvider({ scheme: "file" }, provider));
  keep(vscode.window.onDidChangeVisibleTextEditors(editorsChanged));
  keep({ dispose: () => [...commands.values()].map(({ registration }) => registration.dispose()) });
  // The editor itself waits for the cursor to rest.
  onMovedAway(refresh, renewLenses);
  editorsChanged();
  // Whichever file is opened first will need them, so they are read once the window has started.
  setTimeout(() => readTestFiles().then(prepareLongest), 1000);
  projects.redrawWith(refresh);
  projects.onDidChangeFolder(({ kind }) => kind === "choosing" && renewLenses());
}

interface Place extends vscode.CodeLens {
  findCommand(token: vscode.CancellationToken): Promise<vscode.Command>;
}

async function placesFor(document: vscode.TextDocument, lenses: Lens<About>[], question: object): Promise<Place[]> {
  const before = served.get(document);
  const now = new Map<number, LensLine<About>>();
  served.set(document, now);
  const inView = linesAround(document.uri, 0);
  const lines = groupBy(lenses, ({ line }) => String(line)).map(async (together) => {
    const at = together[0].line;
    const surroundings = {
      version: document.version,
      isBusy: () => lenses.some(({ awaitsNews }) => awaitsNews?.()),
      latest: async () => (await lensesFor(document))?.filter(({ line }) => line === at) ?? [],
      newest: () => served.get(document)?.get(at),
      askAgain: renewLenses,
      isAskingAgain: () => questions.get(document) !== question,
      askAgainAtRest: renewAtRest,
      until,
    };
    const line = new LensLine(together, surroundings, before?.get(at)?.past);
    now.set(at, line);
    // The editor draws a new line at once if it comes with its words.
    const isNew = !before?.has(at) && inView.some(([first, last]) => first <= at && at <= last);
    const ready = isNew ? await line.ifReady() : undefined;
    return Array.from({ length: line.places }, (_, place): Place => {
      const findCommand = async (token: vscode.CancellationToken) => {
        const actions = await line.actions(() => token.isCancellationRequested);
        // Spare places come first, since the editor would draw a bar before one at the end.
        const action = actions[place - (line.places - actions.length)];
        if (!action || token.isCancellationRequested) throw new vscode.CancellationError();
        line.answered(actions);
        return lastingCommand(action);
      };
      const command = ready?.[place] && lastingCommand(ready[place]);
      return Object.assign(new vscode.CodeLens(new vscode.Range(at, 0, at, 0), command), { findCommand });
    });
  });
  return (await Promise.all(lines)).flat();
}

/** The lines of each document that have lenses. */
let served = new WeakMap<vscode.TextDocument, Map<number, LensLine<About>>>();

/** The editor's latest request for each document's lenses. */
const questions = new WeakMap<vscode.TextDocument, object>();
const asking = new vscode.EventEmitter<void>();

function until(holds: () => boolean, limitMs: number): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      for (const listener of listeners) listener.dispose();
      resolve();
    };
    const check = () => holds() && end();
    const timer = setTimeout(end, limitMs);
    const listeners = [projects.onDidChangeCatalog(check), projects.onDidChangeFolder(check), asking.event(check)];
    check();
  });
}

/** The editor waits a quarter of a second before it asks, which is time to read the file. */
function editorsChanged(): void {
  served = new WeakMap();
  expectRequests();
  const inEditor = async ({ document }: vscode.TextEditor) =>
    document.uri.scheme === "file" && prepare(await lensesFor(document));
  setTimeout(() => Promise.allSettled(vscode.window.visibleTextEditors.map(inEditor)));
}

/** Nothing, for a test file that cannot be parsed. */
async function lensesFor(document: vscode.TextDocument): Promise<Lens<About>[] | undefined> {
  const { uri, isDirty } = document;
  const path = uri.fsPath;
  if (!projects.using(uri).some(({ entry }) => entry.path === path)) await readTestFiles(path);
  const parts: Lens[][] = [];
  let hasCases = false;
  for (const file of projects.using(uri).slice(0, MOST_FILES)) {
    const listing = await file.entry.list();
    if (isDirty && file.entry.path === path && listing.isUnreadable) return undefined;
    const here = listing.cases.filter(({ writtenIn }) => writtenIn === path);
    parts.push(await topLenses(file, listing, path));
    if (!hasCases && !listing.hasUnclearColumns) parts.push(caseLenses(file, listing, nearbyCases(here, uri)));
    hasCases ||= here.length > 0;
  }
  const opening = document.getText(new vscode.Range(0, 0, 5, 0));
  return [...parts.flat(), ...(await promptLenses(uri, opening, projects.using(uri).slice(0, MOST_FILES)))];
}

const MOST_FILES = 4;

/** Only a test file that has been read can say which prompts it uses. A large one is read only if it names `path`. */
async function readTestFiles(path?: string): Promise<void> {
  await projects.searched();
  for (const { entry } of projects.testFiles) {
    if (shouldYield()) await yieldToEventLoop();
    if (!entry.lastRead && (entry.isAtHand || (path && entry.mayLinkTo(path)))) await entry.read();
  }
}

/** It would keep the user waiting longest, and doing so loads the code that every other file needs. */
async function prepareLongest(): Promise<void> {
  const count = ({ entry }: TestFile) => entry.lastRead?.variants[0]?.cases.length ?? 0;
  const [longest] = projects.testFiles.filter(count).sort((a, b) => count(b) - count(a));
  if (!longest) return;
  await prepare(await topLenses(longest, await longest.entry.list(), longest.entry.path));
}

/** The top line's words take longest: the standing and the price. */
const prepare = (lenses: Lens<About>[] = []) => Promise.all(lenses.map((lens) => lens.line === 0 && lens.describe()));

/** A Run lens is on screen, so our code for running is loaded before it is clicked. Nothing is called. */
function loadRunnerSoon({ entry }: Subject): void {
  if (!vscode.workspace.isTrusted) return;
  setTimeout(async () => {
    const estimate = await entry.price();
    if (estimate) await loadRunner();
    if (estimate?.input_tokens) setTimeout(() => import("openai"));
  }, 300);
}

/**
 * The editor forgets a lens's arguments when the lenses are renewed, a moment before it redraws them, and a click in
 * that moment fails. So each lens that is shown gets a command of its own, which needs no arguments.
 */
function lastingCommand({ icon, title, command, subject, tooltip, isPartial }: Action<About>): vscode.Command {
  if (isPartial) setTimeout(renewLenses);
  if (command === "selectModel") loadRunnerSoon(subject as Subject);
  const key = JSON.stringify(
    "entry" in subject ? [command, subject.entry.path, subject.cases] : [command, subject.fsPath],
  );
  const known = commands.get(key);
  const id = known?.id ?? `_evallens.${command}.${made++}`;
  const run = () => execute(`evallens.${command}`, commands.get(key)?.subject);
  commands.delete(key);
  commands.set(key, { id, subject, registration: known?.registration ?? vscode.commands.registerCommand(id, run) });
  for (const [oldest, { registration }] of commands) {
    if (commands.size <= MOST_KEPT) break;
    registration.dispose();
    commands.delete(oldest);
  }
  // The editor drops a plain space after an icon.
  return { command: id, title: (icon ? `$(${icon})\u00a0` : "") + withoutIcons(title), tooltip };
}

/** The least recently shown comes first. */
const commands = new Map<string, { id: string; subject: About; registration: vscode.Disposable }>();
let made = 0;
/** Far more than fit on screen. */
const MOST_KEPT = 2000;

/**
 * Has the editor ask for lenses. It waits a moment before it does, and forgets to if the text loses the focus in that
 * moment, which leaves old lenses or none. So it is reminded of each file that it has not asked about.
 */
function renewLenses(): void {
  asked = new WeakMap();
  changed.fire();
  expectRequests();
}

const renewAtRest = debounced(renewLenses, 1500);

function expectRequests(): void {
  reminders = 0;
  remindSoon();
}

const remindSoon = debounced(() => {
  const isOwed = ({ document }: vscode.TextEditor) =>
    asked.get(document) !== document.version && projects.using(document.uri).length > 0;
  // With lenses switched off, it never asks.
  if (!vscode.window.visibleTextEditors.some(isOwed) || reminders++ === MOST_REMINDERS) return;
  changed.fire();
  remindSoon();
}, 1500);

const changed = new vscode.EventEmitter<void>();
/** The version of each document that has been asked about since the last change. */
let asked = new WeakMap<vscode.TextDocument, number>();
let reminders = 0;
const MOST_REMINDERS = 3;
