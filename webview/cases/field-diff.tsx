import type { ShownRow } from "../../src/core/browse/shown-row.js";
import { jsonIn, valueAt } from "../../src/core/loose-json.js";
import { clip } from "../../src/core/wording.js";
import { Icon } from "../parts/controls.js";
import { Table } from "../parts/layout.js";

/** The wrong fields with both values, and then the right ones. */
export function FieldDiff({ row, scorer }: { row: ShownRow; scorer: string }) {
  const { fields = {}, differences = [] } = row.scores[scorer] ?? {};
  const key = jsonIn(row.expected_answer ?? "");
  const rows = [
    ...differences.map((difference) => ({ ...difference, isRight: false })),
    ...Object.keys(fields)
      .filter((path) => fields[path])
      .map((path) => ({ path, expected: valueAt(key, path), given: undefined, isRight: true })),
  ];
  if (rows.length === 0) return null;
  type Row = (typeof rows)[number];
  const name = ({ path, isRight }: Row) => (
    <span class={isRight ? "passed" : "failed"}>
      <Icon name={isRight ? "passFilled" : "error"} /> {path}
    </span>
  );
  const show = (value: unknown) => clip(JSON.stringify(value) ?? "", 1000);
  const reply = ({ given, isRight }: Row) =>
    given === undefined ? (
      <span class="muted">{isRight ? "matches" : "missing"}</span>
    ) : (
      <code class="failed wrong">{show(given)}</code>
    );
  return (
    <Table
      label="Fields"
      kind="field-diff compact"
      rows={rows}
      columns={[
        { name: "Field", kind: "title", cell: name },
        { name: "Expected", kind: "text", cell: ({ expected }) => <code>{show(expected)}</code> },
        { name: "Reply", kind: "text", cell: reply },
      ]}
    />
  );
}
