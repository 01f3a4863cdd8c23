import { describeShutdown } from "../../core/wording.js";
import type { ListingRemedy, ModelListing } from "../../targets/models/list-models.js";

/** What the model picker lists. Rows are only ever added at the end, so that none moves from under the pointer. */
export class PickerRows {
  readonly rows: PickerRow[] = [];
  private readonly byName = new Map<string, PickerRow>();

  constructor({ current, suggested = [], many, orMany, clear }: PickerOptions) {
    for (const name of current ?? []) this.offer("in use", name);
    for (const name of suggested) this.offer("in this workspace", name);
    if (many) return;
    if (orMany) this.rows.push({ group: "", icon: "layers", label: orMany, answer: { action: "many" } });
    if (clear && current) this.rows.push({ group: "", icon: "discard", label: clear, answer: [] });
    this.rows.push(
      { group: "", icon: "key", label: "Set an API key…", answer: { action: "key" } },
      { group: "", icon: "plug", label: "Set an OpenAI-compatible endpoint…", answer: { action: "endpoint" } },
    );
  }

  named(name: string): PickerRow | undefined {
    return this.byName.get(name);
  }

  /**
   * The row for a name that is not listed. The editor puts an exact match first, so while the text is part of other
   * rows it stays out of the label, and Enter takes the row that was searched for.
   */
  typed(text: string): PickerRow | undefined {
    if (!text || this.named(text)) return undefined;
    const isSearch = this.rows.some(({ label }) => label.toLowerCase().includes(text.toLowerCase()));
    const words = isSearch ? { label: "As typed", description: text } : { label: text, description: "as typed" };
    return { group: "", ...words, answer: [text] };
  }

  offer(group: string, name: string, description?: string): void {
    if (this.byName.has(name)) return;
    const row = { group, label: name, description, answer: [name] };
    this.byName.set(name, row);
    this.rows.push(row);
  }

  /** `priced` are the models that the user has given a price. */
  add({ source, models, failure }: ModelListing, priced: string[] = []): void {
    for (const { name, local, shutdown } of models) {
      const isFree = local && !priced.some((model) => name === model || name.endsWith(`/${model}`));
      this.offer(source, name, isFree ? "local, free" : undefined);
      // One that is in use is on the list already, and its date matters most.
      if (shutdown) (this.named(name) as PickerRow).description = describeShutdown(shutdown);
    }
    if (!failure) return;
    const { summary, message, remedy } = failure;
    const description = LABELS[remedy.action];
    this.rows.push({ group: source, icon: "warning", label: summary, description, detail: message, answer: remedy });
  }
}

export interface PickerOptions {
  title: string;
  /** Shown first; ticked, when several may be picked. */
  current?: string[];
  /** Further names to offer before those that endpoints list, such as a test file's own. */
  suggested?: string[];
  many?: boolean;
  /** The label of the entry that switches to picking several. */
  orMany?: string;
  /** The label of the entry that clears the pick. */
  clear?: string;
  withoutEditorModels?: boolean;
}

export interface PickerRow {
  group: string;
  icon?: string;
  label: string;
  description?: string;
  detail?: string;
  answer: Answer;
}

/** The names that were picked, or what to do before asking again. */
export type Answer = string[] | ListingRemedy | { action: "many" };

const LABELS: Record<ListingRemedy["action"], string> = {
  key: "Set an API key…",
  endpoint: "Change the address…",
  "open-env": "Open .env",
  "allow-host": "Allow this host…",
  again: "Try again",
};
