import { type ComponentChildren, createElement } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Span } from "../../src/core/answers/context.js";
import type { MarkedSpan } from "../../src/core/browse/marked-spans.js";
import { findQuestion } from "../../src/core/case-title.js";
import { plural } from "../../src/core/wording.js";
import { Toggle } from "../parts/controls.js";
import { layOut, leavesOf, type Piece } from "./lay-out.js";
import "./text.css";

/** A reply as it was meant to be read, with what its checks found marked. `head` is the line above it. */
export function Reply({ text, marks = [], head }: { text: string; marks?: MarkedSpan[]; head: ComponentChildren }) {
  const pieces = useMemo(() => layOut(text), [text]);
  const spans = useMemo(() => leavesOf(pieces ?? []).filter((leaf) => typeof leaf !== "string"), [pieces]);
  const [wanted, setRaw] = useState<boolean>();
  // What a check found may be the markup itself.
  const raw = wanted ?? marks.some((mark) => !spans.some((span) => overlap(span, mark)));
  const differs = pieces?.some((piece) => !isPlain(piece));
  const checks = [...new Map(marks.map((mark) => [mark.check, mark])).values()];
  return (
    <div class="block reply">
      <div class="reply-head row">
        {head}
        {checks.map(({ check, tone }) => (
          <mark class={`note ${tone}`} title={`The words that ${check} found or read are marked like this.`}>
            {check}
          </mark>
        ))}
        {differs && <Toggle label="Raw" on={raw} onClick={() => setRaw(!raw)} />}
      </div>
      {pieces && differs && !raw ? (
        <div class="text boxed rendered">{draw(pieces, text, marks)}</div>
      ) : (
        <Text text={text} marks={marks} />
      )}
    </div>
  );
}

interface TextProps {
  text: string;
  marks?: MarkedSpan[];
  /** It must leave room for what comes under it. A prompt keeps its question in sight. */
  brief?: boolean | "prompt";
}

/** A text as it is. What is left out of a long one waits for a click. */
export function Text({ text, marks = [], brief }: TextProps) {
  const [opened, open] = useState<string>();
  const parts = useMemo(() => partsToShow(text, marks, brief), [text, marks.length, brief]);
  const hidden = text.length - parts.reduce((sum, { start, end }) => sum + end - start, 0);
  const isOpen = opened === text;
  const [first, ...rest] = isOpen ? [{ start: 0, end: text.length }] : parts;
  // One button, in one place among the children, so that it keeps the focus.
  const fold = hidden > 0 && (
    <button type="button" class="link fold" aria-expanded={isOpen} onClick={() => open(isOpen ? undefined : text)}>
      {isOpen ? "Show less" : `Show ${plural(hidden, "more character")}`}
    </button>
  );
  const [head, ...others] = isOpen ? [undefined, first] : [first, ...rest];
  return (
    <div class="text boxed">
      {text ? head && draw([head], text, marks) : <span class="muted">Empty</span>}
      {fold}
      {others.map((span, at) => span && [at > 0 && <span class="fold muted">…</span>, draw([span], text, marks)])}
      {!isOpen && rest.length > 0 && (rest.at(-1) as Span).end < text.length && "…"}
    </div>
  );
}

/** The start, and then what a reader looks for: the question, the marks, or the end, where an answer is. */
function partsToShow(text: string, marks: Span[], brief: TextProps["brief"]): Span[] {
  const from = (start: number, length: number, lines = length) => {
    const kept = text
      .slice(start, start + length)
      .split("\n", lines)
      .join("\n");
    const isCut = kept.length === length && start + length < text.length;
    return { start, end: start + (isCut ? kept.replace(/\s\S{0,30}$|[\uD800-\uDBFF]$/, "") : kept).trimEnd().length };
  };
  const whole = from(0, brief ? 900 : 12_000, brief ? 12 : undefined);
  if (text.slice(whole.end).trim() === "") return [{ start: 0, end: text.length }];
  const question = brief === "prompt" ? findQuestion(text) : undefined;
  const sought = question ? [from(question.start, 800, 10)] : [];
  if (!question) {
    const tail = text
      .slice(brief ? -250 : -2000)
      .split("\n")
      .slice(brief ? -3 : 0)
      .join("\n");
    const around = marks.map(({ start, end }) => ({ start: Math.max(0, start - 200), end: end + 200 }));
    sought.push(...around, { start: text.length - tail.replace(/^\S{0,30}\s+(?=\S)/, "").length, end: text.length });
  }
  const parts = [brief ? from(0, question ? 160 : 300, question ? 2 : 4) : from(0, 8000)];
  for (const { start, end } of sought.sort((a, b) => a.start - b.start)) {
    const last = parts.at(-1) as Span;
    if (start > last.end + 40) parts.push({ start, end: Math.min(end, text.length) });
    else last.end = Math.min(Math.max(last.end, end), text.length);
  }
  return parts;
}

function draw(pieces: Piece[], text: string, marks: MarkedSpan[]): ComponentChildren[] {
  return pieces.map((piece) => {
    if (typeof piece === "string") return piece;
    if ("tag" in piece) return createElement(piece.tag, { class: piece.kind }, draw(piece.pieces, text, marks));
    const own = marks.filter((mark) => overlap(piece, mark));
    if (own.length === 0) return text.slice(piece.start, piece.end);
    const inside = own.flatMap(({ start, end }) => [start, end]).filter((at) => at > piece.start && at < piece.end);
    const cuts = [...new Set([piece.start, ...inside, piece.end])].sort((a, b) => a - b);
    return cuts.slice(1).map((end, at) => {
      const start = cuts[at] as number;
      const by = own.filter((mark) => overlap({ start, end }, mark));
      const tone = (by.find((mark) => mark.tone === "failed") ?? by[0])?.tone;
      const title = [...new Set(by.map(({ check }) => check))].join(", ");
      return tone ? <mark {...{ class: tone, title }}>{text.slice(start, end)}</mark> : text.slice(start, end);
    });
  });
}

const overlap = (one: Span, other: Span) => one.start < other.end && other.start < one.end;

const isPlain = (piece: Piece): boolean =>
  typeof piece === "string" ||
  !("tag" in piece) ||
  (/^(?:p|span)$/.test(piece.tag) && !piece.kind && piece.pieces.every(isPlain));
