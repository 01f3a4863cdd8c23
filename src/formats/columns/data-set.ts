import { basename } from "node:path";
import type { List } from "../../core/lazy-list.js";
import { asText, isRecord } from "../../core/loose-json.js";
import { suggestName } from "../../core/problem.js";
import type { Mapping } from "../suite-file.js";
import { type Entry, type Fault, inside, keyFault, type Place, take } from "../syntax/document.js";
import { variablesIn } from "../variables.js";
import { assignRoles, type Doubt, type FileHints, type Roles } from "./assign-roles.js";
import { isAboutAnswer, isSameName, mayNameFiles, missingRoleOf, plainName, roleOfName } from "./column-names.js";
import { looksAttachable } from "./read-values.js";
import { asksForSomething, type Column, columnsOf, isCheck, isCriterion, kindOf } from "./row-columns.js";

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

  /** `first` is the first row of the same shape. */
  rowOf(written: Record<string, unknown>, place: Place, faults: Fault[]): { row: Row; first: Row } {
    const columns = columnsOf(written, this.paths);
    const shape = this.shapeOf(columns, place);
    const row: Row = { columns, roles: new Map() };
    const columnAt = (at: number) => columns[at] as Column;
    for (const [role, places] of shape.places) row.roles.set(role, places.map(columnAt));
    if (!shape.first) this.notes.add(row);
    shape.first ??= row;
    for (const doubt of shape.doubts) faults.push(this.notes.faultOf(doubt, row, place));
    return { row, first: shape.first };
  }

  /** The one message for a file in which no row has its prompt, or says what is right, under a name that we know. */
  missing(role: "prompt" | "expected", written: Record<string, unknown>, place: Place): Fault | undefined {
    const serves = role === "expected" ? isCheck : (each: string) => each === "prompt" || each === "messages";
    const rolesOf = (row: Record<string, unknown>) => this.shapeOf(columnsOf(row, this.paths), place).places.keys();
    if (this.some(place, `role ${role}`, (row) => [...rolesOf(row)].some(serves))) return undefined;
    return this.notes.missing(role, this.rowOf(written, place, []).row, place);
  }

  hasKey(place: Place, name: string): boolean {
    return this.some(place, `key ${name}`, (row) => Object.keys(row).some((key) => isSameName(key, name)));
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
    for (const { name, key, value } of columns)
      marks.push(name, mayNameFiles(key) && looksAttachable(value) ? "files" : markOf(value));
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
        sample: () => this.fact(place, "sample", (rows) => take(rows, 100)),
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
  first?: Row;
}

const MOST_SHAPES = 2000;

/** All that a role may depend on of a value. A cell of `criteria` is plain words or JSON. */
function markOf(value: unknown): string {
  if (typeof value === "string" && (value[0] === "{" || value[0] === "[")) return "json";
  const kind = kindOf(value);
  return kind === "empty" || asksForSomething(value) ? kind : "no";
}

/** The roles that a suite's columns were given, and the one message for each thing about them that is in doubt. */
class MappingNotes {
  private readonly columns = new Set<string>();
  private readonly roles = new Map<string, Set<string>>();
  private readonly remarks = new Set<string>();
  private readonly told = new Map<string, Fault>();

  constructor(
    private readonly owner: Place,
    private readonly given: FileHints["given"],
  ) {}

  add({ columns, roles }: Row): void {
    for (const { name } of columns) this.columns.add(name);
    for (const [role, chosen] of roles) for (const { name } of chosen) this.note(role, name);
  }

  /** Something more that was made of the rows, as a sentence. */
  remark(sentence: string): void {
    if (this.remarks.size < 10) this.remarks.add(sentence);
  }

  faultOf(doubt: Doubt, { columns }: Row, row: Place): Fault {
    const noun = row.document.table ? "column" : "key";
    if (doubt.kind === "rivals") {
      const rivals = doubt.places.map((at) => columns[at] as Column);
      const message = `The ${noun}s ${quoted(rivals, " and ")} could each be the ${nounOf(doubt.role)}.`;
      return this.unclear(message, { [doubt.role]: rivals[0] as Column }, row, rivals[1]);
    }
    const column = columns[doubt.place] as Column;
    const at = { ...inside(row, ...column.path), part: "key" as const };
    if (doubt.kind === "misspelt") {
      const keep = row.document.table ? ` If it is a variable, name it "vars.${column.name}".` : "";
      const message = `Unknown ${noun} "${column.name}". Did you mean "${doubt.meant}"?${keep}`;
      return { ...at, message, shared: row.document.table !== undefined };
    }
    return this.once(row, `ignored ${column.name}`, () => {
      const role = roleOfName(column.key);
      const fix = isCriterion(role) ? `To check it, name it "${role}".` : FIXES[doubt.what];
      const keep = `To run without it, ${this.howToSay(row, { notes: [column.name] })}`;
      const message = `The ${noun} "${column.name}" looks like ${doubt.what}, and would do nothing. ${fix} ${keep}`;
      return { ...at, message, severity: doubt.certain ? "error" : "warning" };
    });
  }

  /** For a file in which no column is named like the prompt or the answer. Nothing, if none could be it. */
  missing(role: "prompt" | "expected", { columns, roles }: Row, row: Place): Fault | undefined {
    const taken = new Set([...roles.values()].flat());
    const spare = columns.filter(
      (each) => !taken.has(each) && !/empty|records/.test(kindOf(each.value)) && !/(^|[\W_])id$/i.test(each.name),
    );
    const size = ({ key, value }: Column) => (isAboutAnswer(key) ? 0 : asText(value).length);
    const prompt = role === "prompt" ? spare.toSorted((a, b) => size(b) - size(a))[0] : undefined;
    const rest = [...roles.keys()].some(isCheck) ? [] : spare.filter((column) => column !== prompt);
    const expected =
      rest.find(({ key }) => roleOfName(key) === "expected") ??
      rest.find(({ key }) => isAboutAnswer(key)) ??
      rest.findLast(({ key }) => !missingRoleOf(key)) ??
      rest.at(-1);
    if (!(role === "prompt" ? prompt : expected)) return undefined;
    const noun = row.document.table ? "column" : "key";
    const lacking = role === "prompt" ? "prompt" : "expected answer or a check";
    const message = `No ${noun} is named like the ${lacking}; there ${spare.length > 1 ? "are" : "is"} ${quoted(spare, ", ")}.`;
    return this.unclear(message, { ...(prompt && { prompt }), ...(expected && { expected }) }, row);
  }

  /** The columns that the test file names, and that no row has. */
  strays(): Fault[] {
    const known = [...this.columns];
    if (known.length === 0) return [];
    const plain = new Set(known.map(plainName));
    return [...this.given].flatMap(([role, names]) =>
      (names ?? [])
        .filter((name) => !plain.has(plainName(name)))
        .map((name) => {
          const advice = suggestName(name, known) || ` There are ${known.slice(0, 30).join(", ")}.`;
          const message = `No case has a column "${name}".${advice}`;
          return { ...inside(this.owner, "columns", role), message, aboutColumns: true };
        }),
    );
  }

  /** `inUse` are columns that the caller reads for itself. */
  mapping(inUse: string[] = []): Mapping {
    const named = [...this.roles].map(([role, names]): [string, string[]] => [role, [...names]]);
    const mapping: Mapping = { columns: [...this.columns], roles: Object.fromEntries(named) };
    const active = named.filter(([role]) => role !== "notes");
    const isRenamed = (role: string, names: string[]) => names.some((name) => !isSameName(name, role));
    if (this.remarks.size === 0 && !active.some(([role, names]) => isRenamed(role, names))) return mapping;
    const acting = active.filter(([role, names]) => isRenamed(role, names) || isCriterion(role) || NOUNS[role]);
    const busy = [...inUse, ...active.flatMap(([, names]) => names)];
    const unused = mapping.columns.filter(
      (name) => !busy.some((used) => `${used}.`.startsWith(`${name}.`) || name.startsWith(`${used}.`)),
    );
    // In the order that a case is read: what is asked, and then how it is checked.
    const order = (role: string) => Number(isCheck(role)) + Number(isCriterion(role));
    acting.sort(([a], [b]) => order(a) - order(b));
    const read = acting.map(([role, names]) => `${nounOf(role)} from ${quoted(names, ", ")}`);
    const rest = unused.length > 0 ? [`No role: ${quoted(unused, ", ")}.`] : [];
    return { ...mapping, description: [`Read the ${read.join("; ")}.`, ...this.remarks, ...rest].join(" ") };
  }

  private note(role: string, name: string): void {
    this.roles.set(role, (this.roles.get(role) ?? new Set()).add(name));
  }

  private unclear(message: string, likely: Record<string, Column>, row: Place, at?: Column): Fault {
    const guesses = Object.entries(likely).map(([role, { name }]) => [role, name] as const);
    const [[role, first]] = Object.entries(likely) as [[string, Column]];
    return this.once(row, role, () => {
      for (const guess of guesses) this.note(...guess);
      const advice = `If it is "${first.name}", ${this.howToSay(row, Object.fromEntries(guesses))}`;
      return keyFault(inside(row, ...(at ?? first).path), `${message} ${advice}`);
    });
  }

  private once({ document }: Place, about: string, make: () => Fault): Fault {
    const key = `${document.file}\n${about}`;
    const fault = this.told.get(key) ?? { ...make(), shared: true, aboutColumns: true };
    this.told.set(key, fault);
    return fault;
  }

  /** What to write, in a form that is both JSON and YAML. A data file has no place for it, and so gets a test file. */
  private howToSay({ document }: Place, roles: Record<string, string | string[]>): string {
    const entries = Object.entries(roles).map(([role, names]) => `"${role}": ${JSON.stringify(names)}`);
    const line = `"columns": { ${entries.join(", ")} }`;
    const { file, data } = this.owner.document;
    if (file !== document.file || "test_cases" in Object(data)) return `add this to ${basename(file)}: ${line}`;
    const name = basename(file);
    const own = `${name.replace(/(\.eval)?\.\w+$/i, "")}${/\.eval\.yaml$/i.test(name) ? "-columns" : ""}.eval.yaml`;
    return `save this beside it as ${own} and run that: { ${line}, "test_cases": ${JSON.stringify(`file://${name}`)} }`;
  }
}

const NOUNS: Partial<Record<string, string>> = {
  ...{ prompt: "prompt", expected: "expected answer", system_prompt: "system prompt" },
  ...{ messages: "messages", choices: "choices", context: "context", attachments: "attachments" },
};

const nounOf = (role: string) => NOUNS[role] ?? (isCriterion(role) ? `${role} check` : role);

const FIXES: Partial<Record<string, string>> = {
  "an image or attachment": 'To send it, name it "attachments", and give paths of PNG, JPEG, WebP, GIF or PDF files.',
  "a parameter": 'A parameter for the model goes under "extra_body".',
  "a check": 'Name it after a criterion, such as "contains" or "rubric".',
};

function quoted(columns: (Column | string)[], between: string): string {
  const names = columns.slice(0, 12).map((column) => `"${typeof column === "string" ? column : column.name}"`);
  return names.join(between) + (columns.length > names.length ? "…" : "");
}
