import { useMemo, useState } from "preact/hooks";
import { APART, type Apart } from "../../src/core/breakdown.js";
import type { Slice } from "../../src/core/browse/filter-cases.js";
import { type ClassFigures, classFigures, fieldFigures } from "../../src/core/statistics/classes-and-fields.js";
import { describeApart, formatCount, formatPercent, formatScore, plural } from "../../src/core/wording.js";
import type { Overview } from "../../src/report/viewer-messages.js";
import { useKept } from "../hosts/host.js";
import { Button, Select, Toggle } from "../parts/controls.js";
import { formatInterval } from "../parts/figures.js";
import { type Column, Table } from "../parts/layout.js";
import { ConfusionMatrix, FEW_CLASSES, type Opener } from "./confusion-matrix.js";
import { hasSeveralSuites } from "./run-summary.js";

interface BreakdownProps extends Pick<Overview, "runs" | "columns"> {
  /** Names the list in the viewer's memory. */
  place: string;
  slice?: Slice;
  onOpen(slice: Slice | undefined): void;
}

/** One run's figures by class and by field. Each of them opens its cases in the list below. */
export function Breakdown({ runs, columns, place, slice, onOpen }: BreakdownProps) {
  const offered = runs.filter(({ summary }) => summary.confusion ?? summary.fields);
  const nameOf = ({ label, suite }: Overview["runs"][number]) =>
    hasSeveralSuites(offered) ? `${label} · ${suite.name}` : label;
  const [chosen, choose] = useKept(`breakdown of ${place}`, "");
  const [kept, setView] = useKept<string | undefined>(`breakdown ${place}`, undefined);
  const run = offered.find((each) => nameOf(each) === chosen) ?? offered[0];
  const [figures, fields] = useMemo(
    () => [run && classFigures(run.summary), fieldFigures(run?.summary ?? {})] as const,
    [run?.summary],
  );
  if (!run) return null;

  const opener: Opener = (part) => {
    const own = { column: columns.indexOf(run.label), suite: run.suite.name, ...part };
    const isOpen = JSON.stringify(own) === JSON.stringify(slice);
    return { type: "button", "aria-pressed": isOpen, onClick: () => onOpen(isOpen ? undefined : own) };
  };
  const isMany = figures && figures.classes.length > FEW_CLASSES;
  const views = [
    ...(isMany && figures.confused.length > 0 ? ["Most confused"] : []),
    ...(figures ? ["Confusion matrix", "By class"] : []),
    ...(fields.length > 0 ? ["By field"] : []),
  ];
  // A second click folds the view away.
  const view = kept === "" || views.includes(kept as string) ? kept : views[0];
  return (
    <section class="summary breakdown stack" aria-label="Classes and fields">
      <div class="outcome">
        <fieldset class="toggles" aria-label="Figures to show">
          {views.map((name) => (
            <Toggle key={name} label={name} on={name === view} onClick={() => setView(name === view ? "" : name)} />
          ))}
        </fieldset>
        {offered.length > 1 && (
          <Select
            label="Model of these figures"
            value={nameOf(run)}
            options={offered.map((each) => [nameOf(each), nameOf(each)])}
            onChange={choose}
          />
        )}
        {figures && <span class="note">{plural(figures.classes.length, "class", "classes")}</span>}
        {(Object.keys(APART) as Apart[]).map(
          (apart) =>
            figures &&
            figures.apart[apart] > 0 && (
              <button class="link note" {...opener({ apart })}>
                {describeApart({ [apart]: figures.apart[apart] })}
              </button>
            ),
        )}
      </div>
      {figures && view === "Most confused" && <MostConfused figures={figures} opener={opener} />}
      {figures && view === "Confusion matrix" && (
        <ConfusionMatrix cells={run.summary.confusion ?? []} figures={figures} opener={opener} />
      )}
      {figures && view === "By class" && <ByClass figures={figures} opener={opener} />}
      {view === "By field" && <ByField fields={fields} opener={opener} />}
    </section>
  );
}

function MostConfused({ figures: { confused, classes }, opener }: { figures: ClassFigures; opener: Opener }) {
  const supports = new Map(classes.map(({ name, support }) => [name, support]));
  const pair = ({ expected, given }: ClassFigures["confused"][number]) => (
    <button class="link" {...opener({ expected, given })}>{`${expected} → ${given}`}</button>
  );
  return (
    <WorstFirst
      label="Most confused classes"
      rows={confused}
      columns={[
        { name: "Expected → given", kind: "title", cell: pair },
        { name: "Replies", cell: ({ count }) => formatCount(count) },
        { name: "Of the class", cell: ({ expected, count }) => formatPercent(count / (supports.get(expected) ?? 1)) },
      ]}
    />
  );
}

function ByClass({ figures, opener }: { figures: ClassFigures; opener: Opener }) {
  const link = (text: string, part: Parameters<Opener>[0], count: number) =>
    count === 0 ? (
      text
    ) : (
      <button class="link" {...opener(part)}>
        {text}
      </button>
    );
  return (
    <WorstFirst
      label="Figures by class"
      rows={figures.classes}
      columns={[
        { name: "Class", kind: "title", cell: ({ name, support }) => link(name, { expected: name }, support) },
        { name: "Precision", cell: ({ precision }) => formatScore(precision) },
        { name: "Recall", cell: ({ recall }) => formatScore(recall) },
        { name: "F1", cell: ({ f1 }) => formatScore(f1) },
        { name: "Expected", cell: ({ support }) => formatCount(support) },
        { name: "Given", cell: ({ name, given }) => link(formatCount(given), { given: name }, given) },
      ]}
    />
  );
}

function ByField({ fields, opener }: { fields: ReturnType<typeof fieldFigures>; opener: Opener }) {
  const name = ({ path, right, count }: (typeof fields)[number]) =>
    right === count ? (
      path
    ) : (
      <button class="link" title="Show the cases where it is wrong" {...opener({ field: path })}>
        {path}
      </button>
    );
  return (
    <WorstFirst
      label="Accuracy by field"
      rows={fields}
      columns={[
        { name: "Field", kind: "title", cell: name },
        { name: "Accuracy", cell: ({ accuracy }) => formatPercent(accuracy) },
        { name: "95% interval", cell: ({ interval }) => formatInterval(interval) },
        { name: "Wrong", cell: ({ right, count }) => `${formatCount(count - right)} of ${formatCount(count)}` },
      ]}
    />
  );
}

/** The first few rows, so that the cases stay in sight. */
function WorstFirst<Row>({ rows, ...table }: { label: string; columns: Column<Row>[]; rows: Row[] }) {
  const [most, setMost] = useState(rows.length > 8 ? 5 : 8);
  const more = Math.min(rows.length - most, 1000);
  return (
    <>
      <Table {...table} kind="compact" rows={rows.slice(0, most)} />
      {more > 0 && (
        <div>
          <Button label={`Show ${formatCount(more)} More`} onClick={() => setMost(most + more)} />
        </div>
      )}
    </>
  );
}
