import type { ComponentChildren } from "preact";
import { sameEntrant } from "../../src/core/browse/columns.js";
import { describeRun, describeScope, formatTime, isBaselineOf } from "../../src/core/browse/describe-run.js";
import type { CaseFilter } from "../../src/core/browse/filter-cases.js";
import { baselineFor, baselineLabel } from "../../src/core/gate/pairing.js";
import { isMeasurement, type RunHeader, startedTogether } from "../../src/core/run.js";
import { elide } from "../../src/core/wording.js";
import type { GateSummary, RunList, Source } from "../../src/report/viewer-messages.js";
import { CaseBrowser } from "../cases/case-browser.js";
import { useAnswer, useHost, useKept } from "../hosts/host.js";
import type { Place, ViewProps } from "../panel/place.js";
import { Button, Select, Toggle } from "../parts/controls.js";
import { Await, Empty, Notice } from "../parts/states.js";
import { AskJudge } from "./ask-judge.js";
import { GateCard } from "./gate-card.js";

export function CompareView(props: ViewProps) {
  const asked = useAnswer("history", { suite: props.suite });
  return <Await asked={asked}>{(history) => <Sides {...props} history={history} />}</Await>;
}

function Sides({ suite, place, go, history, live }: ViewProps & { history: RunList }) {
  const { editor } = useHost();
  const [byJudge, setByJudge] = useKept("by judge", false);
  const runs = history.runs.filter((run) => isMeasurement(run) && run.state !== "running");
  const stored = (id?: string) => runs.find((run) => run.id === id);
  // The baseline file stands for its run of the same model and prompt as the other side.
  const swapped = place.candidate === "baseline" && stored(place.baseline);
  const against = swapped || (stored(place.candidate) ?? runs[0]);
  const file = history.baseline;
  const beside = runs.filter((run) => against && startedTogether(run, against));
  const saved = file && against && baselineFor(against, file.runs, beside);
  const options = [
    ...(file && (saved || file.runs.length === 0)
      ? [["baseline", withShortNames(describeSaved(file, saved))] as const]
      : []),
    ...runs.map((run) => [run.id, withShortNames(describeRun(run, runs))] as const),
  ];
  const known = (id?: string) => options.find(([option]) => option === id)?.[0];
  const candidate = (swapped && known("baseline")) || against?.id;
  if (candidate === undefined || against === undefined) {
    return (
      <Empty icon="diff" title="Nothing to compare yet">
        <p>
          Run all of {suite.name}, make a change, and run it again. You will see here what the change broke and fixed.
        </p>
      </Empty>
    );
  }
  const baseline = known(place.baseline) ?? known("baseline") ?? runBefore(candidate, runs);
  const pick = (sides: Partial<Place>) => go({ ...place, suite, ...sides });
  // The file cannot be on both sides, since it takes its model from the other one.
  const pickBaseline = (id: string) =>
    pick({ baseline: id, ...(id === candidate && id === "baseline" && { candidate: baseline }) });
  const pickCandidate = (id: string) =>
    pick({ candidate: id, ...(id === "baseline" && { baseline: stored(baseline)?.id ?? candidate }) });
  const named = (run: Saved) => baselineLabel(run, [...runs, ...(file?.runs ?? [])]);
  const shown = [baseline, candidate].includes("baseline") && saved;
  const isItself = baseline === candidate || (shown && isBaselineOf(shown, against));
  const setBaseline = candidate !== "baseline" && (
    <Button
      label="Set as Baseline"
      icon="pin"
      look={baseline ? "secondary" : "primary"}
      unavailable={!editor?.trusted && "Trust this workspace to save a baseline."}
      onClick={async () =>
        (await editor?.act("setBaseline", { runId: candidate })) &&
        go({ tab: "compare", suite, candidate: candidate === runs[0]?.id ? undefined : candidate })
      }
    />
  );
  if (baseline === undefined) {
    return (
      <Empty icon="diff" title="There is only one run so far">
        <p>
          Make it the baseline, a file to commit, and every later run is compared with it. Or run again to compare the
          two.
        </p>
        {setBaseline}
      </Empty>
    );
  }
  const swap = () => pick({ baseline: candidate, candidate: baseline });
  const source: Source = { kind: "compare", suite, baseline, candidate };
  const compared = byJudge ? (
    <AskJudge key={JSON.stringify(source)} source={{ ...source, byJudge }} />
  ) : (
    <Comparison key={JSON.stringify(source)} source={source} />
  );
  return (
    <>
      <div class="toolbar sides row ruled">
        <span class="field">
          <span class="muted">Baseline</span>
          <Select label="Baseline" value={baseline} options={options} onChange={pickBaseline} />
        </span>
        <span class="field">
          <span class="muted">Candidate</span>
          <Select label="Candidate" value={candidate} options={options} onChange={pickCandidate} />
        </span>
        <span class="field">
          <Button label="Swap Sides" icon="arrowSwap" look="icon" onClick={swap} />
          {setBaseline}
          <Toggle label="Ask a Judge" on={byJudge} onClick={() => setByJudge(!byJudge)} />
        </span>
      </div>
      {live.some(isMeasurement) && !place.candidate && (
        <Notice kind="info">This is the last finished run. The one in progress is compared when it ends.</Notice>
      )}
      {shown && !sameEntrant(shown, against) && (
        <Notice kind="info">
          {named(against)} has no baseline of its own, so it is compared with that of {named(shown)}.
        </Notice>
      )}
      {shown && !isItself && file && file.runs.length > 1 && (
        <Notice kind="info">
          This verdict is on {named(against)} alone. The file has {file.runs.length} baselines: choose another candidate
          to see its own.
        </Notice>
      )}
      {isItself ? (
        <SameRun key={JSON.stringify(source)} source={source} isBaseline={Boolean(shown)}>
          {compared}
        </SameRun>
      ) : (
        compared
      )}
    </>
  );
}

interface SameRunProps {
  source: Source;
  isBaseline: boolean;
  children: ComponentChildren;
}

/** A run always passes against itself, which says nothing. Only cases that were run again since can differ. */
function SameRun({ source, isBaseline, children }: SameRunProps) {
  const asked = useAnswer("verdict", { source });
  const same = (
    <Empty icon="pin" title={isBaseline ? "This run is the baseline" : "Both sides are the same run"}>
      <p>Make a change and run again to see what it broke and fixed, or choose another run above.</p>
    </Empty>
  );
  const differs = ({ broken, fixed, scorers }: GateSummary) =>
    broken + fixed > 0 || scorers.some(({ drop }) => Math.abs(drop) > 1e-9);
  return <Await asked={asked}>{(verdict) => (differs(verdict) ? children : same)}</Await>;
}

const CHANGES_FIRST: CaseFilter = { show: "all", grouped: true, collapsed: ["Still failing", "Still passing"] };

function Comparison({ source }: { source: Source }) {
  const asked = useAnswer("verdict", { source });
  return (
    <Await asked={asked}>
      {(verdict) => (
        <CaseBrowser source={source} columns={["Baseline", "Candidate"]} initial={CHANGES_FIRST}>
          <GateCard verdict={verdict} />
        </CaseBrowser>
      )}
    </Await>
  );
}

/** The same model's last finished run, of the same selection if there is one; else whatever other run is nearest. */
function runBefore(id: string, runs: RunHeader[]): string | undefined {
  const at = runs.findIndex((run) => run.id === id);
  const earlier = runs.slice(at + 1).filter(({ state }) => state === "complete");
  const candidate = runs[at] as RunHeader;
  const own = earlier.filter((run) => sameEntrant(run, candidate));
  const alike = own.find(({ scope }) => describeScope(scope) === describeScope(candidate.scope));
  return (alike ?? own[0] ?? earlier[0] ?? runs.find((run) => run.id !== id))?.id;
}

/** So that a long name leaves room for the figures and the date, which tell its runs apart. */
const withShortNames = (text: string) => text.replace(/\S+/g, (word) => elide(word, 40));

type BaselineFile = NonNullable<RunList["baseline"]>;
type Saved = BaselineFile["runs"][number];

function describeSaved({ path, runs }: BaselineFile, saved?: Saved | null): string {
  const parts = saved ? [baselineLabel(saved, runs), formatTime(saved.started_at) || "no date"] : [path];
  return `Baseline file: ${parts.join(" · ")}`;
}
