import type { List } from "../../core/lazy-list.js";
import { asText, isRecord } from "../../core/loose-json.js";
import type { Entry } from "../case-entries.js";
import { plainName } from "../native/key-names.js";
import { variablesIn } from "../native/variables.js";
import type { Fault } from "../reading.js";
import type { Place } from "../syntax/document.js";
import { assignRoles, type Roles, type Surroundings, says } from "./assign-roles.js";
import { listIn } from "./cell-lists.js";
import { MappingNotes } from "./mapping-notes.js";
import { type Column, columnsOf, kindOf, valueAt } from "./row-columns.js";

/** What a test file or a benchmark says for all of its rows. */
export interface DataSetOptions extends Omit<Surroundings, "isTable" | "isUsed" | "answersHold"> {
  /** The plain names of the variables in the shared templates. */
  used: ReadonlySet<string>;
  /** The file whose `columns` would settle a doubt. */
  owner: Place;
  /** A row's words are sent as they are: no variable is filled, and no file is read. */
  literal?: boolean;
}

/** One row's columns, by role. */
export interface Row {
  columns: Column[];
  roles: Map<string, Column[]>;
}

/** The rows of a suite, for what only all of them together can tell. Rows of one shape get their roles once. */
export class DataSet {
  readonly notes: MappingNotes;
  private readonly shapes = new Map<string, Roles>();
  private readonly facts = new Map<string, unknown>();
  private readonly paths: string[];

  constructor(
    private readonly entries: List<Entry>,
    readonly options: DataSetOptions,
  ) {
    this.notes = new MappingNotes(options.owner, options.given);
    this.paths = [...options.given.values()].flatMap((names) => names?.filter((name) => name.includes(".")) ?? []);
  }

  rowOf(written: Record<string, unknown>, place: Place, faults: Fault[]): Row {
    const columns = columnsOf(written, this.paths);
    const own = this.options.literal ? [] : columns.flatMap(({ value }) => variablesIn(value)).map(plainName);
    let shape = `${place.document.file}\n${own}`;
    for (const { name, value } of columns) shape += `\n${name} ${kindOf(value)} ${says(value)} ${asJson(value)}`;
    const known = this.shapes.get(shape);
    const { places, doubts } = known ?? this.assign(shape, columns, own, place);
    const row: Row = { columns, roles: new Map() };
    for (const [role, at] of places)
      row.roles.set(
        role,
        at.map((each) => columns[each] as Column),
      );
    if (!known) this.notes.add(row);
    for (const doubt of doubts) faults.push(this.notes.faultOf(doubt, row, place));
    return row;
  }

  /** Worked out once for each file, from as many of its rows as `compute` takes. */
  fact<Fact>({ document }: Place, name: string, compute: (rows: Iterable<Record<string, unknown>>) => Fact): Fact {
    const key = `${document.file}\n${name}`;
    if (!this.facts.has(key)) this.facts.set(key, compute(this.rowsIn(document.file)));
    return this.facts.get(key) as Fact;
  }

  /** Whether any row of this file has a key for which `test` holds. */
  hasKey(place: Place, name: string, test: (key: string) => boolean): boolean {
    return this.fact(place, `has ${name}`, (rows) => {
      for (const row of rows) if (Object.keys(row).some(test)) return true;
      return false;
    });
  }

  private assign(shape: string, columns: Column[], own: string[], place: Place): Roles {
    const { used, isComposed } = this.options;
    const roles = assignRoles(columns, {
      ...this.options,
      isTable: place.document.table !== undefined,
      isUsed: (name) => used.has(plainName(name)) || own.includes(plainName(name)),
      isComposed: isComposed || own.length > 0,
      answersHold: (keywords, answer) =>
        this.fact(place, `${keywords.name} in ${answer.name}`, (rows) => mostlyHold(rows, keywords, answer)),
    });
    if (this.shapes.size < MOST_SHAPES) this.shapes.set(shape, roles);
    return roles;
  }

  private *rowsIn(file: string): Iterable<Record<string, unknown>> {
    for (const { data, place } of this.entries) if (place.document.file === file && isRecord(data)) yield data;
  }
}

const MOST_SHAPES = 2000;

/** A cell of `criteria` is plain words or an object. */
const asJson = (value: unknown) => typeof value === "string" && value.startsWith("{");

function mostlyHold(rows: Iterable<Record<string, unknown>>, keywords: Column, answer: Column): boolean {
  let balance = 0;
  for (const row of rows) {
    const listed = valueAt(row, keywords.path) ?? [];
    const words = [typeof listed === "string" ? listIn(listed, "any") : listed].flat().map(asText).filter(Boolean);
    const text = asText(valueAt(row, answer.path) ?? "").toLowerCase();
    if (words.length > 0 && text) balance += words.some((word) => text.includes(word.toLowerCase())) ? 1 : -1;
  }
  return balance >= 0;
}
