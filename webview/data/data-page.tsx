import { formatCount, plural } from "../../src/core/wording.js";
import {
  CASES_ON_A_PAGE,
  type CasePreview,
  type DataPreview,
  type FromDataPage,
} from "../../src/report/data-messages.js";
import { Button, Select } from "../parts/controls.js";
import { Notice } from "../parts/states.js";

interface PageProps {
  preview: DataPreview;
  busy: boolean;
  send(message: FromDataPage): void;
}

/** A data file's columns with their roles, beside the cases that those give. */
export function DataPage(props: PageProps) {
  const { preview, busy, send } = props;
  const { dataName, testFileName, isNew, isGuess, unsaved, columns, total, problems } = preview;
  const unavailable = total === 0 ? "There are no cases." : unsaved === undefined && "Nothing has changed.";
  return (
    <>
      <header class="data-head row ruled">
        <div>
          <h1>{dataName}</h1>
          <p class="note">{`${plural(total, "case")}. Nothing is sent from this page, and the data is not changed.`}</p>
        </div>
        <Button
          label={`${isNew ? "Create" : "Update"} ${testFileName}`}
          look="primary"
          unavailable={busy ? "Reading the cases…" : unavailable}
          onClick={() => send({ type: "save" })}
        />
      </header>
      <main class="scroll" aria-busy={busy}>
        {isGuess && <Notice kind="info">The names leave some doubt, so check the role of each column.</Notice>}
        {problems.map(({ severity, message }) => (
          <Notice kind={severity}>{message}</Notice>
        ))}
        <div class="data-body stack">
          {columns.length > 0 && <Columns {...props} />}
          {total > 0 && <Cases {...props} />}
        </div>
      </main>
    </>
  );
}

function Columns({ preview: { columns, roles, description, unsaved, testFileName, classifies }, send }: PageProps) {
  return (
    <section aria-label="Columns" class="stack">
      <h2>Columns</h2>
      {columns.map(({ name, role = "", example }) => (
        <div class="column ruled" key={name}>
          <div>
            <strong>{name}</strong>
            <p class="note">{example}</p>
          </div>
          <Select
            label={`Role of ${name}`}
            value={role}
            options={role === "" ? [["", "No role"], ...roles] : roles}
            onChange={(chosen) => send({ type: "assign", column: name, role: chosen })}
          />
        </div>
      ))}
      {classifies !== undefined && (
        <label class="check">
          <input type="checkbox" checked={classifies} onChange={() => send({ type: "classify", isOn: !classifies })} />
          The answers are classes: show a confusion matrix and F1
        </label>
      )}
      {description && <p class="note">{description}</p>}
      {unsaved !== undefined && (
        <>
          <h2>{testFileName}</h2>
          <pre class="code text quoted">{unsaved}</pre>
        </>
      )}
    </section>
  );
}

function Cases({ preview: { cases, from, total }, send }: PageProps) {
  const end = from + cases.length;
  return (
    <section aria-label="Cases" class="data-cases stack">
      <div class="pager">
        <h2>As sent and checked</h2>
        <span class="note">{`${formatCount(from + 1)}${cases.length > 1 ? `–${formatCount(end)}` : ""} of ${formatCount(total)}`}</span>
        <Button
          label="Previous"
          unavailable={from === 0 && "These are the first."}
          onClick={() => send({ type: "turn", from: Math.max(0, from - CASES_ON_A_PAGE) })}
        />
        <Button
          label="Next"
          unavailable={end === total && "These are the last."}
          onClick={() => send({ type: "turn", from: end })}
        />
      </div>
      {cases.map((shown, at) => (
        <Case shown={shown} above={cases[at - 1]} />
      ))}
    </section>
  );
}

function Case({ shown, above }: { shown: CasePreview; above?: CasePreview }) {
  const { place, messages, attachments, checks, reference, invalid } = shown;
  const isRepeat = (at: number) => at < messages.length - 1 && messages[at]?.content === above?.messages[at]?.content;
  return (
    <article class="data-case" aria-label={place}>
      <h3 class="note">{place}</h3>
      {invalid !== undefined && <Notice kind="error">{invalid}</Notice>}
      <dl>
        {messages.map(({ role, content }, at) =>
          isRepeat(at) ? <Field label={role} values={[]} note="As above" /> : <Field label={role} values={[content]} />,
        )}
        {attachments && <Field label="attached" values={attachments} />}
        {checks.map(({ name, values, asksRater }) => (
          <Field label={name} values={values} note={asksRater ? "May cost a call to the rater" : undefined} isCheck />
        ))}
        {reference.length > 0 && <Field label="reference" values={reference} isCheck />}
      </dl>
    </article>
  );
}

function Field(props: { label: string; values: string[]; note?: string; isCheck?: boolean }) {
  const { label, values, note, isCheck } = props;
  return (
    <>
      <dt class="label">{label.replaceAll("_", " ")}</dt>
      <dd class={isCheck ? "checked" : label}>
        {values.map((value) => (
          <div class="text quoted">{value}</div>
        ))}
        {note && <span class="note">{note}</span>}
      </dd>
    </>
  );
}
