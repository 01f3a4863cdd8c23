import type { Fault } from "../reading.js";
import type { ColumnChoice } from "../suite-file.js";
import { inside, type Place } from "../syntax/document.js";
import { type Meaning, meaningOf, plainName } from "./key-names.js";
import { variablesIn } from "./variables.js";

type Role = Exclude<Meaning, { kind: "other" }>;

/**
 * What each key of one case, or each column of one row, is for. A table's other columns are variables; an object's
 * other keys are notes, and are left out.
 */
export function assignKeys(
  written: Record<string, unknown>,
  place: Place,
  usedByFile: ReadonlySet<string>,
  faults: Fault[],
): Map<string, Role> {
  const table = place.document.table !== undefined;
  const keys = Object.keys(written);
  const isUsed = (key: string) =>
    usedByFile.has(plainName(key)) ||
    keys.some((other) => variablesIn(written[other]).some((name) => plainName(name) === plainName(key)));
  const roles = new Map<string, Role>();
  const holders: Record<string, string> = {};
  const setAside = (key: string) => (table ? roles.set(key, { kind: "variable", name: key }) : roles.delete(key));

  for (const key of keys) {
    const meaning = meaningOf(key);
    if (meaning.kind === "other") {
      setAside(key);
      const meant = meaning.name;
      if (!meant || isUsed(key) || keys.some((other) => other !== key && meaningOf(other).name === meant)) continue;
      const keep = table ? ` If it is a variable, name it "vars.${key}".` : "";
      const message = `Unknown ${table ? "column" : "key"} "${key}". Did you mean "${meant}"?${keep}`;
      faults.push({ ...inside(place, key), part: "key", message, shared: table });
    } else if (table && meaning.kind !== "variable" && !ALSO_VARIABLES.has(meaning.name) && isUsed(key)) {
      // A column of weather temperatures that a prompt names is no sampling temperature.
      setAside(key);
    } else {
      roles.set(key, meaning);
      if (meaning.kind !== "field") continue;
      if (holders[meaning.name] === undefined) holders[meaning.name] = key;
      else settle(meaning.name);
    }
  }
  return roles;

  function settle(field: string): void {
    const rivals = keys.filter((key) => meaningOf(key).kind === "field" && meaningOf(key).name === field);
    const ours = !table && "criteria" in written && rivals.includes(field);
    const unused = rivals.filter((key) => !isUsed(key));
    const left = ours ? [field] : unused.length > 0 ? unused : rivals.slice(0, 1);
    for (const key of rivals) if (key !== left[0]) setAside(key);
    if (left.length === 1) return;
    const names = left.map((key) => `"${key}"`).join(" and ");
    const advice = `Rename the one that is not, for instance to "vars.${left[1]}".`;
    const message = `The ${table ? "columns" : "keys"} ${names} could each be the ${NOUNS[field] ?? field}. ${advice}`;
    const choices = () =>
      left.map((key) =>
        choice(
          place,
          key,
          field,
          left.filter((other) => other !== key).map((other) => [other, `vars.${other}`]),
        ),
      );
    faults.push({
      ...inside(place, left[1] as string),
      part: "key",
      message,
      shared: table,
      choices: table ? choices : undefined,
    });
  }
}

/** The pick of one column for a field, and the headers that must be renamed for it. */
export function choice(row: Place, column: string, field: string, renames: [from: string, to: string][]): ColumnChoice {
  const edits = renames.map(([from, text]) => ({ ...row.document.locate([...row.path, from], "key"), text }));
  return { label: `Use "${column}" as the ${NOUNS[field] ?? field}`, edits };
}

const NOUNS: Record<string, string> = { expected: "expected answer", system_prompt: "system prompt" };
const ALSO_VARIABLES = new Set(["id", "name", "description", "prompt", "system_prompt", "expected", "tags"]);
