import type { Leaderboard, LeaderboardGroup, LeaderboardSort } from "../../src/core/leaderboard/leaderboard.js";
import { isMeasurement, type LiveRun } from "../../src/core/run.js";
import { listSome } from "../../src/core/wording.js";
import type { Params } from "../../src/report/viewer-messages.js";
import { useAnswer, useHost, useKept } from "../hosts/host.js";
import type { Suite, ViewProps } from "../panel/place.js";
import { Button, Select } from "../parts/controls.js";
import { Await, Notice } from "../parts/states.js";
import { Board, type OpenFigure } from "./board.js";

export function LeaderboardView({ suite, place, go, live }: Omit<ViewProps, "suite"> & { suite?: Suite }) {
  const { editor } = useHost();
  const [sort, setSort] = useKept<LeaderboardSort>("sort", "average");
  const asked = useAnswer("leaderboard", { suite, sort, quick: true });
  const exportBoard = () => editor?.act("exportLeaderboard", { suite, sort });
  const belongs = (run: LiveRun) => suite || run.suite.kind === "benchmark";
  const coming = new Set(live.filter((run) => isMeasurement(run) && belongs(run)).map(({ model }) => model));
  return (
    <Await asked={asked}>
      {(leaderboard) => (
        <div class="scroll">
          {leaderboard.groups.length > 0 && (
            <div class="toolbar row">
              <h1>{leaderboard.title}</h1>
              <span class="spacer" />
              <Select label="Sort" value={sort} options={SORTS} onChange={setSort} />
              <Button label="Export" icon="desktopDownload" onClick={exportBoard} />
            </div>
          )}
          {coming.size > 0 && (
            <Notice kind="info">Under way: {listSome([...coming])}. A run is ranked when it ends.</Notice>
          )}
          {(leaderboard.groups.length > 0 || coming.size === 0) && (
            <PairedBoard
              asking={{ suite, sort }}
              leaderboard={leaderboard}
              open={({ runs }, title) => go({ ...place, cases: { source: { kind: "figure", parts: runs }, title } })}
            />
          )}
        </div>
      )}
    </Await>
  );
}

interface PairedProps {
  asking: Params<"leaderboard">;
  leaderboard: Leaderboard;
  open: OpenFigure;
}

/** Pairing reads every close model's rows, so the ranking is drawn first and its answer follows. */
function PairedBoard({ asking, leaderboard, open }: PairedProps) {
  const { value, error } = useAnswer("leaderboard", asking);
  const isSame = (a: LeaderboardGroup, b: LeaderboardGroup) => a.label === b.label && idsOf(a) === idsOf(b);
  const groups = leaderboard.groups.map((group) => ({
    ...group,
    cheapest: value?.groups.find((paired) => isSame(paired, group))?.cheapest,
  }));
  const notes = error ? [error] : (value ?? leaderboard).notes;
  return <Board leaderboard={{ ...leaderboard, groups, notes }} open={open} pairing={!value && !error} />;
}

/** An answer is never shown above other runs than those that it is about. */
const idsOf = ({ rows }: LeaderboardGroup) =>
  rows
    .flatMap(({ runs }) => runs.map(({ id }) => id))
    .sort()
    .join();

const SORTS = [
  ["average", "Sort by average"],
  ["cost", "Sort by cost"],
  ["total", "Sort by total"],
  ["count", "Sort by cases"],
] as const;
