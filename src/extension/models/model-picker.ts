import vscode = require("vscode");

import { panelName, ratersIn } from "../../core/judge/panel.js";
import type { Project } from "../projects/project.js";
import { requireTrust, withoutIcons } from "../prompts.js";
import { listEditorModels } from "./editor-models.js";
import { askForEndpoint } from "./endpoint-prompt.js";
import { askForKey, askToAllowHost, openDotEnv } from "./key-prompts.js";
import { type Answer, type PickerOptions, type PickerRow, PickerRows } from "./picker-rows.js";

/** Lists what is really available, and takes any name that is typed. Empty when cleared, nothing when dismissed. */
export async function pickModels(project: Project, options: PickerOptions): Promise<string[] | undefined> {
  const answer = await showPicker(project, options);
  if (!answer || Array.isArray(answer)) return answer;
  if (answer.action === "open-env") return void (await openDotEnv(project, answer.variable));
  if (answer.action === "key" && !(await askForKey(project, answer.origin))) return undefined;
  if (answer.action === "endpoint" && !(await askForEndpoint(project))) return undefined;
  if (answer.action === "allow-host" && !(await askToAllowHost(project, answer.host, answer.variable)))
    return undefined;
  return pickModels(project, answer.action === "many" ? { ...options, many: true } : options);
}

interface Item extends vscode.QuickPickItem {
  answer?: Answer;
}

function showPicker(project: Project, options: PickerOptions): Promise<Answer | undefined> {
  const { current = [], many = false } = options;
  const picker = vscode.window.createQuickPick<Item>();
  picker.title = withoutIcons(options.title);
  picker.placeholder = many
    ? "Tick models, or type a name"
    : "Pick one, or type a name such as openai/gpt-6-luna or ./bot.ts#answer";
  picker.canSelectMany = many;
  picker.matchOnDescription = picker.busy = picker.keepScrollPosition = true;
  const buttons = new Map<vscode.QuickInputButton, Answer>([
    [{ iconPath: new vscode.ThemeIcon("key"), tooltip: "Set API Key" }, { action: "key" }],
    [{ iconPath: new vscode.ThemeIcon("plug"), tooltip: "Set an Endpoint" }, { action: "endpoint" }],
  ]);
  // Otherwise they are rows.
  if (many) picker.buttons = [...buttons.keys()];

  const list = new PickerRows(options);
  const render = (ticked = namesOf(picker.selectedItems), highlighted?: Answer) => {
    // A typed name that has been ticked stays, whatever is typed next.
    for (const name of ticked) list.offer("typed", name);
    const items = list.rows.flatMap(toItems);
    const typed = list.typed(picker.value.trim());
    if (typed) items.push({ ...toItem(typed), alwaysShow: true });
    picker.items = items;
    if (many) picker.selectedItems = items.filter((item) => ticked.includes(namesOf([item])[0] ?? ""));
    if (highlighted) picker.activeItems = items.filter(({ answer }) => answer === highlighted);
  };
  render(many ? current : []);

  let open = true;
  // Drawing the list again would move the highlight back to its top.
  const showNew = () => open && render(undefined, picker.value ? undefined : picker.activeItems[0]?.answer);
  const fromEndpoints = async () => {
    const priced = Object.keys((await project.engine.open()).settings.prices ?? {});
    const listings = await project.engine.listModels();
    const arrivals = listings.map(async (coming) => {
      const listing = await coming;
      // A failure is often the quickest answer, and should not take the top of the list.
      if (listing.failure) await Promise.race([Promise.all(listings), new Promise((go) => setTimeout(go, 500))]);
      list.add(listing, priced);
      if (listing.failure || listing.models.length > 0) showNew();
    });
    await Promise.all(arrivals);
  };
  const fromEditor = async () => {
    const models = options.withoutEditorModels ? [] : await listEditorModels();
    for (const { name, title } of models) list.offer("this editor", name, `${title} · uses your quota`);
    if (models.length > 0) showNew();
  };

  return new Promise((resolve) => {
    const end = (answer: Answer | undefined) => {
      resolve(answer);
      open = false;
      picker.dispose();
    };
    picker.onDidChangeValue(() => render());
    picker.onDidTriggerButton((button) => end(buttons.get(button)));
    picker.onDidHide(() => end(undefined));
    picker.onDidChangeSelection((ticked) => {
      const remedy = ticked.find(({ answer }) => !Array.isArray(answer));
      if (many && remedy) end(remedy.answer);
    });
    picker.onDidAccept(() => {
      const chosen = picker.selectedItems.length > 0 ? picker.selectedItems : picker.activeItems;
      if (chosen.length > 0) end(many && namesOf(chosen).length > 0 ? namesOf(chosen) : chosen[0]?.answer);
      // Among tick boxes no entry is active until an arrow key is pressed.
      else if (picker.value.trim()) end([picker.value.trim()]);
    });
    picker.show();
    // The editor is told to show it when this turn ends, which loading the code that lists would put off.
    setTimeout(async () => {
      await Promise.allSettled([fromEndpoints(), fromEditor()]);
      if (open) picker.busy = false;
    });
  });
}

function toItems(row: PickerRow, at: number, all: PickerRow[]): Item[] {
  const separator = { label: withoutIcons(row.group), kind: vscode.QuickPickItemKind.Separator };
  return all[at - 1]?.group === row.group ? [toItem(row)] : [separator, toItem(row)];
}

function toItem({ icon, label, description, detail, answer }: PickerRow): Item {
  return {
    label: (icon ? `$(${icon}) ` : "") + withoutIcons(label),
    description: description && withoutIcons(description),
    detail: detail && withoutIcons(detail),
    answer,
  };
}

const namesOf = (items: readonly Item[]) => items.flatMap(({ answer }) => (Array.isArray(answer) ? answer : []));

/** Picks, and remembers, the models for every test file of a folder or for its benchmarks. Empty when cleared. */
export async function selectModels(project: Project, { forBenchmark = false } = {}) {
  // Listing models calls the endpoints that the workspace names.
  if (!requireTrust()) return undefined;
  const { models, benchmarkModels } = project.choices;
  const options = forBenchmark
    ? { title: "Run on Which Models?", current: benchmarkModels, many: true, withoutEditorModels: true }
    : {
        title: "Select Model",
        current: models,
        orMany: "Several models, side by side…",
        clear: "Use each test file's own models",
      };
  return project.chooseBy(pickModels(project, options), (picked) => ({
    [forBenchmark ? "benchmarkModels" : "models"]: picked.length > 0 ? picked : undefined,
  }));
}

export async function selectRater(project: Project): Promise<boolean> {
  if (!requireTrust()) return false;
  const { rater } = project.choices;
  const picking = pickModels(project, {
    title: "Select Rater",
    current: rater ? ratersIn(rater) : undefined,
    orMany: "Several raters, as a panel…",
    clear: "Use the configured rater",
  });
  return (await project.chooseBy(picking, (picked) => ({ rater: panelName(picked) || undefined }))) !== undefined;
}
