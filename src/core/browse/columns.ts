import type { RunHeader } from "../run.js";

type Named = Pick<RunHeader, "suite" | "model" | "template">;

/** A model's runs of different suites share a column; two runs of one suite never do. */
export function assignColumns(runs: Named[]): { labels: string[]; columnOf: number[] } {
  const columns: { name: string; suites: Set<string> }[] = [];
  const columnOf = runs.map((run) => {
    const name = entrantLabel(run, runs);
    const free = columns.findIndex((column) => column.name === name && !column.suites.has(run.suite.name));
    const at = free === -1 ? columns.push({ name, suites: new Set() }) - 1 : free;
    columns[at]?.suites.add(run.suite.name);
    return at;
  });
  const labels = columns.map((column) => {
    const namesakes = columns.filter(({ name }) => name === column.name);
    return namesakes.length === 1 ? column.name : `${column.name} (${namesakes.indexOf(column) + 1})`;
  });
  return { labels, columnOf };
}

/** The model, with its prompt variant or template where the suite was run with several. */
export function entrantLabel({ suite, model, template }: Named, among: Named[]): string {
  const varies = among.some((other) => other.suite.name === suite.name && other.template !== template);
  return varies ? `${model} · ${template}` : model;
}

/** The same for every run of one model with one prompt variant or template. */
export function entrantKey({ model, template }: Omit<Named, "suite">): string {
  return JSON.stringify([model, template]);
}
