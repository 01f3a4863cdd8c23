import type { ComponentChildren } from "preact";
import { formatCount, formatPercent, plural } from "../../src/core/wording.js";
import type { Review } from "../../src/report/viewer-messages.js";
import { useHost } from "../hosts/host.js";
import type { Suite } from "../panel/place.js";
import { Button } from "../parts/controls.js";
import { correctedFigure, describeInterval } from "../parts/figures.js";
import { Cards, type Figure } from "../parts/layout.js";
import { Notice } from "../parts/states.js";

interface FiguresProps {
  review: Review;
  suite: Suite;
  onChange(): void;
  /** The verdict under review, which needs the first screen more than the figures do. */
  children: ComponentChildren;
}

/** How far the judge agrees with the labels, and what that makes of the pass rate. */
export function ReviewFigures({ review, suite, onChange, children }: FiguresProps) {
  const { editor } = useHost();
  const { agreement, rates, unchecked, reworded, setAside, outdated } = review;
  const { labelled, rate, interval, kappa, passes, falsePasses, fails, falseFails } = agreement;
  const share = (count: number, of: number) => (of === 0 ? "–" : `${formatCount(count)} of ${formatCount(of)}`);
  const byModel = rates.map(({ label, raw, corrected }) => {
    const { name, notes, ...figure } = correctedFigure(corrected);
    const judged = `the judge gives ${formatPercent(raw)}`;
    return { ...figure, name: rates.length > 1 ? `${name}, ${label}` : name, notes: [...notes, judged] };
  });
  const ofJudge: Figure[] = [
    {
      name: "Agreement",
      value: formatPercent(rate),
      notes: [
        labelled > 0 ? describeInterval(interval) : "no labels yet",
        labelled > 0 && `${plural(labelled, "label")}, weighted`,
        kappa !== null && `Cohen's kappa ${kappa.toFixed(2)}`,
      ],
    },
    {
      name: "False passes",
      value: share(falsePasses, passes),
      tone: falsePasses > 0 ? "failed" : "",
      notes: ["false fails", share(falseFails, fails)],
    },
  ];
  // Many models' rates would push the judge's own figures out of sight.
  const figures = rates.length > 1 ? [...ofJudge, ...byModel] : [...byModel, ...ofJudge];
  const say = (label: string, scorer: string, changed: boolean) => (
    <Button
      label={label}
      unavailable={!editor?.trusted && "Trust this workspace to save labels."}
      onClick={() => editor?.act("meaningChanged", { suite, scorer, changed }).then(onChange)}
    />
  );
  return (
    <>
      <div class="summary stack review-figures">
        {reworded.map(({ scorer, labels }) => (
          <Notice key={scorer} kind="info">
            {`“${scorer}” has been reworded. ${plural(labels, "earlier label still counts", "earlier labels still count")}. `}
            {say("The Meaning Changed", scorer, true)}
          </Notice>
        ))}
        {setAside.map(({ scorer, labels }) => (
          <Notice key={scorer} kind="info">
            {`${plural(labels, "label is", "labels are")} set aside, since the meaning of “${scorer}” changed. `}
            {say("Count Them Again", scorer, false)}
          </Notice>
        ))}
        {unchecked > 0 && (
          <Notice kind="info">
            {`${plural(unchecked, "label is", "labels are")} on other replies, which this judge has not seen. Try it under Raters, and they count here too.`}
          </Notice>
        )}
        {outdated > 0 && (
          <Notice kind="info">
            {`${plural(outdated, "verdict was", "verdicts were")} given under a rubric that has since been edited. Run Changed gets new ones.`}
          </Notice>
        )}
      </div>
      {children}
      <section class="summary review-figures" aria-label="The judge against your labels">
        <Cards figures={figures} />
      </section>
    </>
  );
}
