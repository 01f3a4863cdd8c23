import type { Overview, Source } from "../../src/report/viewer-messages.js";
import { CaseBrowser } from "../cases/case-browser.js";
import { describeRuns, RunLines, RunSummary } from "../cases/run-summary.js";
import { useAnswer, useHost, useKept } from "../hosts/host.js";
import { Button, Select, Toggle } from "../parts/controls.js";
import { useWidth } from "../parts/layout.js";
import { Await, Empty, Loading, Notices } from "../parts/states.js";
import { type OpenList, type Suite, suiteKey, TABS, type ViewProps } from "./place.js";

/** The latest result of each case, with the failures in front. */
export function FailuresView({ suite, place, live }: ViewProps) {
  const { source, pick } = useLatest(suite);
  const asked = useAnswer("overview", { source }, "rows");
  return (
    <Await asked={asked}>
      {({ runs, columns, entrants, notes }) => {
        if (runs.length === 0) {
          return live.length > 0 ? <Loading /> : <Empty icon="beaker" title={`${suite.name} has not been run yet`} />;
        }
        return (
          <CaseBrowser
            source={source}
            columns={columns}
            runs={runs}
            initial={{ show: "failing", grouped: true }}
            reveal={place}
          >
            <EntrantPicker entrants={entrants} onPick={pick} />
            <RunLines runs={runs} />
            <Notices texts={notes} />
          </CaseBrowser>
        );
      }}
    </Await>
  );
}

/** The cases of some runs, or those behind a figure of the leaderboard. */
export function OpenedCases({ source, title, place, go }: Pick<ViewProps, "place" | "go"> & OpenList) {
  const { editor } = useHost();
  const asked = useAnswer("overview", { source }, "rows");
  const [runId] = source.kind === "runs" && source.runIds.length === 1 ? source.runIds : [];
  const act = (method: "openReport" | "exportRun", runId: string) => () => editor?.act(method, { runId });
  return (
    <>
      <nav class="toolbar crumbs row ruled" aria-label="Back">
        <Button label={TABS[place.tab]} icon="arrowLeft" onClick={() => go({ tab: place.tab, suite: place.suite })} />
        <span class="spacer">
          {title ? <strong>{title}</strong> : <span class="muted">{describeRuns(asked.value?.runs ?? [])}</span>}
        </span>
        {runId && <Button label="Open Report" icon="openPreview" look="icon" onClick={act("openReport", runId)} />}
        {runId && <Button label="Export" icon="desktopDownload" look="icon" onClick={act("exportRun", runId)} />}
      </nav>
      <Await asked={asked}>
        {({ runs, columns, notes }) => (
          <CaseBrowser source={source} columns={columns} runs={runs} initial={{ show: "all", grouped: true }}>
            <FittedSummary runs={runs} />
            <Notices texts={notes} />
          </CaseBrowser>
        )}
      </Await>
    </>
  );
}

/** Beside an editor, cards would push the cases out of sight. */
function FittedSummary({ runs }: Pick<Overview, "runs">) {
  const [box, width] = useWidth();
  return <div ref={box}>{width >= 860 ? <RunSummary runs={runs} /> : <RunLines runs={runs} />}</div>;
}

/** The Failures and Review tabs look at the same models. */
export function useLatest(suite: Suite) {
  const [entrants, pick] = useKept<string[] | undefined>(`entrants ${suiteKey(suite)}`, undefined);
  return { source: { kind: "latest", suite, entrants } satisfies Source, pick };
}

const MOST_TOGGLES = 6;

interface PickerProps {
  entrants: Overview["entrants"];
  onPick(keys: string[]): void;
}

export function EntrantPicker({ entrants = [], onPick }: PickerProps) {
  if (entrants.length < 2) return null;
  const shown = entrants.filter((entrant) => entrant.shown).map(({ key }) => key);
  const toggle = (key: string) => {
    const next = shown.includes(key) ? shown.filter((other) => other !== key) : [...shown, key];
    if (next.length > 0) onPick(next);
  };
  const isCrowded = shown.length > MOST_TOGGLES;
  const toggles = entrants.filter((entrant) => (entrant.shown && !isCrowded) || entrants.length <= MOST_TOGGLES);
  const menu = entrants
    .filter((entrant) => !toggles.includes(entrant))
    .map(({ key, label, shown: on }) => [key, on ? `✓ ${label}` : label] as const);
  return (
    <div class="toolbar entrants row">
      <fieldset class="toggles" aria-label="Models to show">
        {toggles.map(({ key, label, shown: on }) => (
          <Toggle key={key} label={label} on={on} onClick={() => toggle(key)} />
        ))}
      </fieldset>
      {menu.length > 0 && (
        <Select
          label={isCrowded ? "Show or hide a model" : "Add a model"}
          value=""
          options={[["", isCrowded ? `${shown.length} of ${entrants.length} models shown` : "Add a model…"], ...menu]}
          onChange={toggle}
        />
      )}
    </div>
  );
}
