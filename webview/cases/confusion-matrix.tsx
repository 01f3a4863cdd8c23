import { APART, type Apart, type Breakdown } from "../../src/core/breakdown.js";
import { describeSlice, type Slice } from "../../src/core/browse/filter-cases.js";
import type { ClassFigures } from "../../src/core/statistics/classes-and-fields.js";
import { elide, formatCount, plural } from "../../src/core/wording.js";
import { distinctNames } from "../parts/figures.js";
import { moveFocus, Wide } from "../parts/layout.js";

interface MatrixProps {
  cells: NonNullable<Breakdown["confusion"]>;
  figures: ClassFigures;
  opener: Opener;
}

/** The attributes of a button that opens these cases. */
export type Opener = (part: Omit<Slice, "column" | "suite">) => {
  type: "button";
  "aria-pressed": boolean;
  onClick(): void;
};

/** Up to this many fit a narrow view, and are read at a glance. */
export const FEW_CLASSES = 8;

/** A million cells would stall the page, and nobody could read them. */
const MOST_CLASSES = 100;

/** About as many letters as fit on one line of a heading that is turned on its side. */
const LONGEST_HEADING = 20;

/** Expected classes run down, and given ones across. The matrix is one tab stop, and arrows skip its empty cells. */
export function ConfusionMatrix({ cells, figures: { classes, confused, apart }, opener }: MatrixProps) {
  const isFew = classes.length <= FEW_CLASSES;
  const supports = new Map(classes.map(({ name, support }) => [name, support]));
  // Classes that are taken for each other stand together, the most confused in the top corner.
  const names = isFew
    ? [...supports.keys()].sort(new Intl.Collator(undefined, { numeric: true }).compare)
    : [...new Set([...confused.flatMap(({ expected, given }) => [expected, given]), ...supports.keys()])].slice(
        0,
        MOST_CLASSES,
      );
  const headings = isFew ? names : distinctNames(names, (name) => elide(name, LONGEST_HEADING));
  const given = names.map((name, at) => ({ title: name, heading: headings[at], part: { given: name } }));
  const others = (Object.keys(APART) as Apart[])
    .filter((why) => apart[why] > 0)
    .map((why) => ({ title: APART[why], part: { apart: why } }));
  const columns: { title: string; heading?: string; part: Pick<Slice, "given" | "apart"> }[] = isFew
    ? [...given, ...others]
    : [...others, ...given];
  const keyOf = ({ expected, given, apart }: Partial<Slice>) => `${expected}\n${given ?? ""}\n${apart}`;
  const counts = new Map(cells.map((cell) => [keyOf(cell), cell.count]));

  const cellAt = (expected: string, part: Pick<Slice, "given" | "apart">) => {
    const slice = { expected, ...part };
    const count = counts.get(keyOf(slice));
    const isRight = part.given === expected;
    if (!count) return <td class={isRight ? "diagonal" : undefined} />;
    const title = `${describeSlice(slice)}: ${plural(count, "reply", "replies")}`;
    // The root keeps a few mistakes in sight beside a full diagonal.
    const heat = Math.sqrt(count / (supports.get(expected) as number));
    return (
      <td
        class={isRight ? "passed diagonal" : part.apart ? "caution" : "failed"}
        title={title}
        style={{ "--heat": heat }}
      >
        <button aria-label={title} tabIndex={-1} {...opener(slice)}>
          {formatCount(count)}
        </button>
      </td>
    );
  };
  return (
    <>
      <Wide label="Confusion matrix">
        <table class={isFew ? "matrix" : "matrix dense"} onKeyDown={moveFocus}>
          <thead>
            <tr>
              <td class="note">Expected ↓ Given →</td>
              {columns.map(({ title, heading = title, part }) => (
                <th scope="col" title={title} class={part.apart ? "apart" : undefined}>
                  <span>{heading}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {names
              .filter((name) => supports.get(name))
              .map((expected, at) => (
                <tr key={expected}>
                  <th scope="row">
                    <button title={expected} tabIndex={at === 0 ? 0 : -1} {...opener({ expected })}>
                      {expected}
                    </button>
                  </th>
                  {columns.map(({ part }) => cellAt(expected, part))}
                </tr>
              ))}
          </tbody>
        </table>
      </Wide>
      {names.length < classes.length && (
        <p class="note">{`The ${MOST_CLASSES} most confused of ${formatCount(classes.length)} classes. The other views have them all.`}</p>
      )}
    </>
  );
}
