import type { List } from "../../core/lazy-list.js";
import { isRecord } from "../../core/loose-json.js";
import type { Entry } from "../case-entries.js";
import { plainName } from "../native/key-names.js";
import { variablesIn } from "../native/variables.js";
import type { Fault } from "../reading.js";
import type { Place } from "../syntax/document.js";
import { assignRoles, type Roles } from "./assign-roles.js";
import type { FileHints } from "./assignment.js";
import { MappingNotes } from "./mapping-notes.js";
import { type Column, columnsOf, kindOf, says } from "./row-columns.js";

/** What a test file or a benchmark says for all of its rows. */
export interface DataSetOptions extends Omit<FileHints, "isTable" | "isUsed" | "sample"> {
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
  private readonly shapes = new Map<string, Shape>();
  private last?: Shape;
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
    const shape = this.shapeOf(columns, place);
    const row: Row = { columns, roles: new Map() };
    for (const [role, at] of shape.places)
      row.roles.set(
        role,
        at.map((each) => columns[each] as Column),
      );
    if (!shape.isNoted) this.notes.add(row);
    shape.isNoted = true;
    for (const doubt of shape.doubts) faults.push(this.notes.faultOf(doubt, row, place));
    return row;
  }

  /** Whether any row of this file has a column for a role of this kind. */
  hasRole(place: Place, kind: string, test: (role: string) => boolean): boolean {
    return this.some(place, `role ${kind}`, (row) =>
      [...this.shapeOf(columnsOf(row, this.paths), place).places.keys()].some(test),
    );
  }

  hasKey(place: Place, name: string): boolean {
    return this.some(place, `key ${name}`, (row) => Object.keys(row).some((key) => plainName(key) === plainName(name)));
  }

  /** Worked out once for each file, from as many of its rows as `compute` takes. */
  fact<Fact>({ document }: Place, name: string, compute: (rows: Iterable<Record<string, unknown>>) => Fact): Fact {
    const key = `${document.file}\n${name}`;
    if (!this.facts.has(key)) this.facts.set(key, compute(this.rowsIn(document.file)));
    return this.facts.get(key) as Fact;
  }

  private some(place: Place, name: string, test: (row: Record<string, unknown>) => boolean): boolean {
    return this.fact(place, name, (rows) => {
      for (const row of rows) if (test(row)) return true;
      return false;
    });
  }

  private shapeOf(columns: Column[], place: Place): Shape {
    const { used, isComposed, literal } = this.options;
    const isTemplated = !literal && columns.some(({ value }) => typeof value === "string" && value.includes("{{"));
    const named = isTemplated ? columns.flatMap(({ value }) => variablesIn(value)).map(plainName) : [];
    const marks = [place.document.file, named.join()];
    for (const { name, value } of columns) marks.push(name, markOf(value));
    if (this.last?.marks.length === marks.length && this.last.marks.every((mark, at) => mark === marks[at]))
      return this.last;
    const key = marks.join("\n");
    const shape = this.shapes.get(key) ?? {
      marks,
      ...assignRoles(columns, {
        ...this.options,
        isTable: place.document.table !== undefined,
        isUsed: (name) => used.has(plainName(name)) || named.includes(plainName(name)),
        isComposed: isComposed || named.length > 0,
        sample: () => this.fact(place, "sample", firstRows),
      }),
    };
    if (this.shapes.size < MOST_SHAPES) this.shapes.set(key, shape);
    this.last = shape;
    return shape;
  }

  private *rowsIn(file: string): Iterable<Record<string, unknown>> {
    for (const { data, place } of this.entries) if (place.document.file === file && isRecord(data)) yield data;
  }
}

/** The roles of the rows that have these columns, with values of these kinds. */
interface Shape extends Roles {
  marks: string[];
  isNoted?: boolean;
}

const MOST_SHAPES = 2000;

/** All that a role may depend on of a value. A cell of `criteria` is plain words or JSON. */
const markOf = (value: unknown) =>
  typeof value === "string" && (value[0] === "{" || value[0] === "[")
    ? "json"
    : kindOf(value) !== "empty" && !says(value)
      ? "no"
      : kindOf(value);

function firstRows(rows: Iterable<Record<string, unknown>>): Record<string, unknown>[] {
  const first: Record<string, unknown>[] = [];
  for (const row of rows) if (first.push(row) === 100) break;
  return first;
}
