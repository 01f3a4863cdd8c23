import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { formatCount } from "../../src/core/wording.js";
import type { Source } from "../../src/report/viewer-messages.js";
import { useAnswer, useHost, useKept } from "../hosts/host.js";
import { EntrantPicker, useLatest } from "../panel/case-views.js";
import { type Suite, suiteKey, type ViewProps } from "../panel/place.js";
import { Button, isPlainPress, Toggle, useKeys } from "../parts/controls.js";
import { Await, Empty } from "../parts/states.js";
import { JudgedReply } from "./judged-reply.js";
import { RatersView } from "./raters-view.js";
import { ReviewFigures } from "./review-figures.js";
import "./review.css";

export function ReviewView({ suite, place }: ViewProps) {
  const { source, pick } = useLatest(suite);
  const entrants = useAnswer("overview", { source }).value?.entrants;
  const [ranking, setRanking] = useKept("raters", false);
  // Left on its tab, the focus would give the arrows to the tabs. It is never taken from the editor, where A is a letter.
  const self = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const take = () => document.hasFocus() && self.current?.focus({ preventScroll: true });
    const arrive = () => document.activeElement === document.body && take();
    take();
    window.addEventListener("focus", arrive);
    return () => window.removeEventListener("focus", arrive);
  }, [place, ranking]);
  const views = (
    <fieldset class="toggles" aria-label="What to review">
      <Toggle label="Verdicts" on={!ranking} onClick={() => setRanking(false)} />
      <Toggle label="Raters" on={ranking} onClick={() => setRanking(true)} />
    </fieldset>
  );
  return (
    <div class="scroll review" ref={self} tabIndex={-1}>
      {ranking ? (
        <>
          <div class="toolbar sticky row">{views}</div>
          <RatersView suite={suite} />
        </>
      ) : (
        <Verdicts {...{ suite, source, views }} onMove={() => self.current?.scrollTo(0, 0)}>
          <EntrantPicker entrants={entrants} onPick={pick} />
        </Verdicts>
      )}
    </div>
  );
}

interface VerdictsProps {
  suite: Suite;
  source: Source;
  views: ComponentChildren;
  children: ComponentChildren;
  onMove(): void;
}

function Verdicts({ suite, source, views, children, onMove }: VerdictsProps) {
  const { editor } = useHost();
  // `step` makes each label a new question, even where the place in the queue is the same.
  const [place, setPlace] = useKept(`review ${suiteKey(suite)}`, { at: 0, seek: true, step: 0 });
  const asked = useAnswer("review", { source, ...place });
  const { item, length = 0 } = asked.value ?? {};
  const move = (at: number, seek = false) => setPlace({ at: Math.max(0, at), seek, step: Date.now() });
  // A second key, hit before the next verdict is on screen, must not change the label that was just made.
  const labelled = useRef<string>(undefined);
  const label = async (agree: boolean | null) => {
    if (!item || labelled.current === item.verdict) return;
    labelled.current = item.verdict;
    const saved = await editor?.act("label", { source, verdict: item.verdict, agree });
    if (saved) move(agree === null ? item.at : item.at + 1, agree !== null);
    else labelled.current = undefined;
  };
  useLayoutEffect(() => {
    if (asked.current) labelled.current = undefined;
  }, [asked.current]);
  useEffect(onMove, [item?.verdict]);
  const keys: Record<string, () => void> = {
    a: () => label(true),
    d: () => label(false),
    u: () => label(null),
    arrowleft: () => move((item?.at ?? length) - 1),
    arrowright: () => item && move(item.at + 1),
  };
  useKeys((event) => {
    const taken = event.defaultPrevented || event.target instanceof HTMLSelectElement;
    if (taken || !isPlainPress(event)) return;
    keys[event.key.toLowerCase()]?.();
  });
  const unavailable = !editor?.trusted && "Trust this workspace to save labels.";
  const labelling = (agree: boolean | null) => ({ unavailable, onClick: () => label(agree) });
  return (
    <Await asked={asked}>
      {(review) => (
        <>
          <div class="toolbar sticky row">
            {views}
            {item && (
              <>
                <Button label="Agree" icon="thumbsup" shortcut="A" {...labelling(true)} />
                <Button label="Disagree" icon="thumbsdown" shortcut="D" {...labelling(false)} />
                {item.agreed !== undefined && <Button label="Remove Label" shortcut="U" {...labelling(null)} />}
                <span class="spacer" />
                <span class="field">
                  <Button
                    label="Previous"
                    icon="chevronLeft"
                    look="icon"
                    unavailable={item.at === 0 && "This is the first."}
                    onClick={() => move(item.at - 1)}
                  />
                  <span role="status">{`${formatCount(item.at + 1)} of ${formatCount(length)}`}</span>
                  <Button
                    label="Next"
                    icon="chevronRight"
                    look="icon"
                    unavailable={item.at === length - 1 && "This is the last."}
                    onClick={() => move(item.at + 1)}
                  />
                </span>
              </>
            )}
          </div>
          {children}
          {review.length + review.outdated === 0 ? (
            <Empty icon="law" title="No judge has scored these results">
              <p>
                When a rubric or a rating template scores a reply, you can check the judge's verdict here, and see how
                far to trust it.
              </p>
            </Empty>
          ) : (
            <ReviewFigures review={review} suite={suite} onChange={() => move(0, true)}>
              {item && <JudgedReply source={source} key={item.verdict} item={item} />}
            </ReviewFigures>
          )}
          {!item && length > 0 && (
            <Empty icon="passFilled" title="Every verdict has a label">
              <p>Commit {review.labelsFile} to keep them.</p>
              <Button label="Look Through Them" onClick={() => move(0)} />
            </Empty>
          )}
        </>
      )}
    </Await>
  );
}
