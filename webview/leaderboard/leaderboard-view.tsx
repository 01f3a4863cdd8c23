import type { LeaderboardSort } from "../../src/core/leaderboard/leaderboard.js";
import { useAnswer, useHost, useKept } from "../hosts/host.js";
import type { Go, Place, Suite } from "../panel/place.js";
import { Button, Select } from "../parts/controls.js";
import { Await } from "../parts/states.js";
import { Board } from "./board.js";

export function LeaderboardView({ suite, place, go }: { suite?: Suite; place: Place; go: Go }) {
  const { editor } = useHost();
  const [sort, setSort] = useKept<LeaderboardSort>("sort", "average");
  const asked = useAnswer("leaderboard", { suite, sort });
  return (
    <Await asked={asked}>
      {(leaderboard) => (
        <div class="scroll">
          {leaderboard.groups.length > 0 && (
            <div class="toolbar">
              <h1>{leaderboard.title}</h1>
              <span class="spacer" />
              <Select label="Sort" value={sort} options={SORTS} onChange={setSort} />
              <Button
                label="Export"
                icon="desktopDownload"
                onClick={() => editor?.act("exportLeaderboard", { suite, sort })}
              />
            </div>
          )}
          <Board
            leaderboard={leaderboard}
            open={({ runs }, title) => go({ ...place, cases: { source: { kind: "figure", parts: runs }, title } })}
          />
        </div>
      )}
    </Await>
  );
}

const SORTS = [
  ["average", "Sort by average"],
  ["total", "Sort by total"],
  ["count", "Sort by cases"],
] as const;
