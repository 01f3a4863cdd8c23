import { entrantKey, entrantLabel } from "../../src/core/browse/columns.js";
import { isMeasurement, type RunHeader } from "../../src/core/run.js";
import { describeTotals } from "../../src/core/wording.js";
import type { History, Source } from "../../src/report/viewer-messages.js";
import { CaseBrowser } from "../cases/case-browser.js";
import { useAnswer, useHost } from "../hosts/host.js";
import type { Go, Place, Suite } from "../panel/place.js";
import { Button, Select } from "../parts/controls.js";
import { describeScope, formatTime } from "../parts/figures.js";
import { Await, Empty, Notice } from "../parts/states.js";
import { VerdictCard } from "./verdict-card.js";

interface CompareProps {
  suite: Suite;
  place: Place;
  go: Go;
  running: boolean;
}

export function CompareView(props: CompareProps) {
  const asked = useAnswer("history", { suite: props.suite });
  return <Await asked={asked}>{(history) => <Sides {...props} history={history} />}</Await>;
}

function Sides({ suite, place, go, history, running }: CompareProps & { history: History }) {
  const { editor } = useHost();
  const runs = history.runs.filter((run) => isMeasurement(run) && run.state !== "running");
  const options = [
    ...(history.baseline ? [["baseline", `Baseline file: ${history.baseline}`] as const] : []),
    ...runs.map((run) => [run.id, describeRun(run, runs)] as const),
  ];
  const known = (id?: string) => options.find(([option]) => option === id)?.[0];
  const candidate = known(place.candidate) ?? runs[0]?.id;
  if (candidate === undefined) {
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
  const setBaseline = candidate !== "baseline" && (
    <Button
      label="Set as Baseline"
      icon="pin"
      look={baseline ? "secondary" : "primary"}
      unavailable={!editor?.trusted && "Trust this workspace to save a baseline."}
      onClick={async () => (await editor?.act("setBaseline", { runId: candidate })) && go({ tab: "compare", suite })}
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
  const source: Source = { kind: "compare", suite, baseline, candidate };
  return (
    <>
      <div class="toolbar sides">
        <span class="field">
          <span class="muted">Baseline</span>
          <Select label="Baseline" value={baseline} options={options} onChange={(id) => pick({ baseline: id })} />
        </span>
        <span class="field">
          <span class="muted">Candidate</span>
          <Select label="Candidate" value={candidate} options={options} onChange={(id) => pick({ candidate: id })} />
        </span>
        <span class="field">
          <Button
            label="Swap Sides"
            icon="arrowSwap"
            look="icon"
            onClick={() => pick({ baseline: candidate, candidate: baseline })}
          />
          {setBaseline}
        </span>
      </div>
      {running && !place.candidate && (
        <Notice kind="info">This is the last finished run. The one in progress is compared when it ends.</Notice>
      )}
      <Comparison key={JSON.stringify(source)} source={source} />
    </>
  );
}

function Comparison({ source }: { source: Source }) {
  const asked = useAnswer("verdict", { source });
  return (
    <Await asked={asked}>
      {(verdict) => (
        <CaseBrowser
          source={source}
          columns={["Baseline", "Candidate"]}
          initial={{ show: "all", grouped: true, collapsed: ["Still failing", "Still passing"] }}
        >
          <VerdictCard verdict={verdict} />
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
  const own = earlier.filter((run) => entrantKey(run) === entrantKey(candidate));
  const alike = own.find(({ scope }) => describeScope(scope) === describeScope(candidate.scope));
  return (alike ?? own[0] ?? earlier[0] ?? runs.find((run) => run.id !== id))?.id;
}

function describeRun(run: RunHeader, among: RunHeader[]): string {
  const parts = [entrantLabel(run, among), describeTotals(run.summary), describeScope(run.scope)];
  return [...parts, run.state !== "complete" && "cut short", formatTime(run.started_at)].filter(Boolean).join(" · ");
}
