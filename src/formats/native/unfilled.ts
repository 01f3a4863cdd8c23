import { suggestName } from "../../core/problem.js";
import { meaningOf, plainName } from "../columns/column-names.js";
import type { Fix } from "../suite-file.js";
import type { Fault, Path } from "../syntax/document.js";
import { variablesIn } from "../variables.js";
import type { Draft } from "./read-draft.js";
import type { PlacedText } from "./read-texts.js";

/** What to say of each `{{name}}` in a suite that nothing fills. */
export class Unfilled {
  private given?: Given;
  private readonly warned = new Set<string>();

  constructor(private readonly drafts: Iterable<Draft>) {}

  /**
   * A name with no value is an error in a case that has variables, and where another case gives it. Otherwise the braces
   * may be meant, as in a question about Jinja, so the text is sent as it is, with a warning.
   */
  faultsOf(names: string[], template: PlacedText, use: Use): Fault[] {
    const { draft, vars = {}, isShared, mayBeText } = use;
    const isData = template.fills === "known";
    // A passage is quoted, not written.
    if (isData && template.place.path.at(-1) === draft.keys.context?.at(-1)) return [];
    return [...new Set(names)].flatMap((name): Fault[] => {
      const isGiven = !isData && mayBeText && this.isGiven(name, isShared);
      const isError = !isData && (!mayBeText || isGiven);
      const shared = isShared && !isError;
      // A data set is not the user's to mend, and a flood of warnings would hide the errors.
      const key = isData ? template.place.document.file : `${template.place.path}`;
      if (!isError && !this.warned.has(key + name)) {
        if (this.warned.size >= MOST_WARNED) return [];
        this.warned.add(key + name);
      } else if (isData) return [];

      const said = `{{${name}}}${template.link ? ` in ${template.link}` : ""} has no value`;
      const add = draft.place.document.table ? "Add a column of that name" : 'Add it to the case\'s "vars"';
      const message = isError
        ? `${said}${isGiven ? ", though another case gives it one" : ""}.${suggestName(name, Object.keys(vars)) || ` ${add}.`}`
        : `${said}, and is sent as it is written. ${shared ? 'Add it to "vars"' : add}, unless the braces are meant.`;
      const { place } = isShared && isError ? draft : template;
      const fixes = fixesFor(name, names, template, use, shared);
      return [{ ...place, message, severity: isError ? "error" : "warning", shared, fixes }];
    });
  }

  private isGiven(name: string, isShared: boolean): boolean {
    if (!this.given) {
      this.given = { vars: new Set(), keys: new Set() };
      for (const draft of this.drafts) for (const each of [draft, ...(draft.turns ?? [])]) noteNames(each, this.given);
    }
    const { vars, keys } = this.given;
    const names = [name, name.split(".")[0] as string].map(plainName);
    return names.some((each) => vars.has(each) || (isShared && keys.has(each)));
  }
}

/** A row's other keys serve the file's templates. For its own words, such a key is a variable only if they name it. */
type Given = Record<"vars" | "keys", Set<string>>;

function noteNames({ fields, written }: Draft, { vars, keys }: Given): void {
  for (const name in fields.vars) vars.add(plainName(name));
  const named = Object.values(written).flatMap(variablesIn).map(plainName);
  const others = Object.keys(written).filter((key) => meaningOf(key).kind === "other");
  for (const key of others.map(plainName)) (named.includes(key) ? vars : keys).add(key);
}

interface Use {
  draft: Draft;
  vars?: Record<string, unknown>;
  /** The template is the file's, and not the case's own. */
  isShared: boolean;
  /** The case has no variables, and fills nothing in this text. */
  mayBeText: boolean;
}

const MOST_WARNED = 20;

/** What a fix puts where the user is to type the value. */
export const VALUE_TO_TYPE = "TODO";

function fixesFor(name: string, names: string[], template: PlacedText, use: Use, inDefaults: boolean): Fix[] {
  const { draft, isShared, mayBeText } = use;
  const { document, path } = inDefaults ? { ...template.place, path: ["defaults"] } : draft.place;
  const at = path.at(-2) === "turns" ? path.slice(0, -2) : path;
  const setting = (title: string, set: [Path, unknown][]) => ({ title, file: document.file, change: { at, set } });
  const vars = (!inDefaults && at === path && draft.keys.vars) || ["vars"];
  const fixes = [setting(`Give {{${name}}} a value`, [[[...vars, name], VALUE_TO_TYPE]])];
  if (!mayBeText) return fixes;
  // `as_written` covers only a case's own words, and would undo its links. A value is never read as a template.
  const isOwn =
    !isShared && at[0] !== "defaults" && !JSON.stringify([draft.written]).includes("file://") && at === path;
  const asItself = names.map((each): [Path, unknown] => [[...vars, each], `{{${each}}}`]);
  return [...fixes, setting("Keep the braces as text", isOwn ? [[["as_written"], true]] : asItself)];
}
