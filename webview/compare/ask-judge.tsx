import { useState } from "preact/hooks";
import type { CaseFilter } from "../../src/core/browse/filter-cases.js";
import { DEFAULT_QUESTION, describePreference, type Preference } from "../../src/core/prefer/preference.js";
import { formatPercent, plural } from "../../src/core/wording.js";
import type { Source } from "../../src/report/viewer-messages.js";
import { CaseBrowser } from "../cases/case-browser.js";
import { useAnswer, useHost, useKept } from "../hosts/host.js";
import { Button, Icon } from "../parts/controls.js";
import { describeInterval } from "../parts/figures.js";
import { Cards, type Figure } from "../parts/layout.js";
import { Await } from "../parts/states.js";

const BY_OUTCOME: CaseFilter = { show: "all", grouped: true };

/** The question for the judge, its last answer on these two runs, and the cases by which side it preferred. */
export function AskJudge({ source }: { source: Source }) {
  const asked = useAnswer("preference", { source });
  return (
    <Await asked={asked}>
      {({ preference }) => (
        <CaseBrowser source={source} columns={["Baseline", "Candidate"]} initial={BY_OUTCOME}>
          <section class="summary stack" aria-label="Preference">
            <Question source={source} last={preference?.question} />
            {preference ? (
              <Findings preference={preference} />
            ) : (
              <p class="note">
                The rater reads each case's two replies, in both orders, and says which is better. That takes two calls
                to each rater for each case whose replies differ.
              </p>
            )}
          </section>
        </CaseBrowser>
      )}
    </Await>
  );
}

function Question({ source, last }: { source: Source; last?: string }) {
  const { editor } = useHost();
  const [question, setQuestion] = useKept(
    `question ${JSON.stringify(source)}`,
    last === DEFAULT_QUESTION ? "" : (last ?? ""),
  );
  const [stopEarly, setStopEarly] = useKept("stop early", false);
  const [busy, setBusy] = useState(false);
  const unavailable = !editor?.trusted ? "Trust this workspace to ask a judge." : busy && "The judge is being asked.";
  const ask = async () => {
    setBusy(true);
    await editor?.act("askJudge", { source, question, stopEarly });
    setBusy(false);
  };
  return (
    <div class="toolbar row ask-judge">
      <span class="search">
        <Icon name="law" />
        <input
          aria-label="Question"
          placeholder={DEFAULT_QUESTION}
          maxLength={4096}
          value={question}
          onInput={(event) => setQuestion(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.isComposing && !unavailable && ask()}
        />
      </span>
      <label class="field" title="Ends as soon as the evidence decides, as a race does">
        <input type="checkbox" checked={stopEarly} onChange={() => setStopEarly(!stopEarly)} />
        Stop early
      </label>
      <Button label="Ask" look="primary" unavailable={unavailable} onClick={ask} />
    </div>
  );
}

function Findings({ preference }: { preference: Preference }) {
  const { verdict, counts, errors, leftOut, price } = describePreference(preference);
  const { win_rate, interval, position_bias: position, length_bias: length } = preference;
  const figure = (name: string, share: Omit<typeof position, "pairs">, meaning: string): Figure => ({
    name,
    value: formatPercent(share.rate),
    notes: [share.interval && describeInterval(share.interval), meaning],
  });
  const tone = { candidate: "passed", baseline: "failed", equal: "", undecided: "" }[preference.verdict];
  return (
    <>
      <div class={`verdict ${tone}`}>
        <h1>{verdict}</h1>
        <p>{counts}</p>
        {errors && <p>{errors}</p>}
        {leftOut && <p class="muted">{leftOut}</p>}
        <p class="muted">
          Asked: {preference.question} {price}
        </p>
      </div>
      <Cards
        figures={[
          figure("Candidate's win rate", { rate: win_rate, interval }, "a tie is half a win"),
          figure("Chose the first shown", position, "50% is no bias"),
          figure("The longer reply won", length, `of ${plural(length.pairs, "decided case")}`),
        ]}
      />
    </>
  );
}
