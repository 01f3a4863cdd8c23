import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { setBaselines } from "../../../src/workspace/gate/baseline.js";
import { gateRuns } from "../../../src/workspace/gate/gate-runs.js";
import { openSuite } from "./open-suite.js";

type Row = Record<string, string>;

const WRITERS: Record<string, (rows: Row[]) => string> = {
  csv: (rows) => [Object.keys(rows[0] ?? {}), ...rows.map(Object.values)].join("\n"),
  jsonl: (rows) => rows.map((row) => JSON.stringify(row)).join("\n"),
  json: (rows) => JSON.stringify(rows),
  yaml: (rows) => stringify(rows),
};

describe.each([
  ["csv", "their answers", { prompt: "Same", expected: "no" }, { prompt: "Same", expected: "ok" }],
  ["jsonl", "their passages", ...["bad", "good"].map((context) => ({ prompt: "Same", context, expected: "ok" }))],
  [
    "yaml",
    "their system prompts",
    ...["bad", "good"].map((system_prompt) => ({ prompt: "Same", system_prompt, expected: "ok" })),
  ],
  [
    "json",
    "their questions, under one name",
    ...["bad", "good"].map((prompt) => ({ name: "Same", prompt, expected: "ok" })),
  ],
] as [string, string, Row, Row][])("two cases in %s that differ only in %s", (syntax, _, failing, passing) => {
  const file = `t.eval.${syntax}`;
  const added = { ...passing, expected: "OK" };

  test("keep their own results and baselines when they are swapped, or one is deleted or inserted", async () => {
    const suite = await openSuite({}, ({ body }) => (JSON.stringify(body.messages).includes("bad") ? "never" : "ok"));
    const write = (...rows: Row[]) => suite.write({ [file]: WRITERS[syntax]?.(rows) as string });
    const run = (only?: "changed" | "failed") => suite.run({ files: [file], only });
    const states = async () => {
      const listing = await suite.catalog().add(join(suite.root, file)).list();
      return listing.cases.map(({ id }) => listing.stateOf(id)?.kind);
    };
    const gated = async () => {
      const { gates } = await gateRuns(suite.workspace(), { name: `${file}.baseline.json` }, { name: file });
      const { broken = [], fixed = [], edited, removed, added } = gates[0] ?? {};
      return { changed: [...broken, ...fixed, ...(edited ?? [])], removed: removed?.length, added: added?.length };
    };
    write(failing, passing);
    await run();
    await setBaselines(suite.workspace(), file);

    write(passing, failing);
    expect(await states()).toEqual(["passed", "failed"]);
    expect(await suite.gated(file)).toBe("1 of 2 passed");
    expect(await run("failed")).toHaveLength(1);
    expect([await states(), await suite.panel(file)]).toEqual([["passed", "failed"], "m: 1 of 2 passed"]);
    expect(await gated()).toEqual({ changed: [], removed: 0, added: 0 });

    write(added, failing, passing);
    expect(await states()).toEqual([undefined, "failed", "passed"]);

    write(passing);
    expect([await states(), await suite.panel(file)]).toEqual([["passed"], "m: 1 of 1 passed"]);
    await run();
    expect(await gated()).toEqual({ changed: [], removed: 1, added: 0 });
  });
});
