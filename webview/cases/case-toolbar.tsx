import type { CasePage } from "../../src/core/browse/case-pages.js";
import { type CaseFilter, describeSlice, type Show } from "../../src/core/browse/filter-cases.js";
import { formatCount } from "../../src/core/wording.js";
import { Button, Icon, Select, Toggle } from "../parts/controls.js";

interface ToolbarProps {
  filter: CaseFilter;
  setFilter(filter: CaseFilter): void;
  page?: CasePage;
  /** The groups are a comparison's, and there is no choice of status. */
  comparing: boolean;
  /** A case then counts as passed only where every model passes it. */
  several: boolean;
}

export function CaseToolbar({ filter, setFilter, page, comparing, several }: ToolbarProps) {
  const { grouped = false } = filter;
  const change = (part: Partial<CaseFilter>) => setFilter({ ...filter, ...part });
  const choice = (field: "subject" | "tag", label: string, values: string[] = []) =>
    (values.length > 1 || filter[field] || (field === "tag" && values.length > 0)) && (
      <Select
        label={label}
        value={filter[field] ?? ""}
        options={[["", `All ${field}s`], ...values.map((value) => [value, value] as const)]}
        onChange={(value) => change({ [field]: value || undefined })}
      />
    );
  const offered = ([show]: [Show, string]) =>
    show === filter.show || ["all", "failing", "passed"].includes(show) || (page?.counts[show] ?? 0) > 0;
  return (
    <search class="toolbar sticky row">
      <label class="search">
        <Icon name="search" />
        <input
          type="search"
          aria-label="Search cases"
          placeholder="Search cases"
          maxLength={500}
          value={filter.text ?? ""}
          onInput={(event) => change({ text: event.currentTarget.value })}
        />
      </label>
      {!comparing && (
        <fieldset class="toggles" aria-label="Status">
          {SHOWN.filter(offered).map(([show, label]) => (
            <Toggle
              key={show}
              label={show === "passed" && several ? "Passed on all" : label}
              count={page && formatCount(page.counts[show])}
              on={filter.show === show}
              onClick={() => change({ show })}
            />
          ))}
        </fieldset>
      )}
      {filter.slice && (
        <Button label={describeSlice(filter.slice)} icon="close" onClick={() => change({ slice: undefined })} />
      )}
      {choice("subject", "Subject", page?.subjects)}
      {choice("tag", "Tag", page?.tags)}
      {!comparing && (
        <label class="check">
          <input type="checkbox" checked={grouped} onChange={() => change({ grouped: !grouped })} />
          Group by cause
        </label>
      )}
    </search>
  );
}

const SHOWN: [Show, string][] = [
  ["all", "All"],
  ["failing", "Not passed"],
  ["error", "Errors"],
  ["passed", "Passed"],
  ["flaky", "Flaky"],
  ["differing", "Results differ"],
];
