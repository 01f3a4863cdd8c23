import { diffWordsWithSpace } from "diff";
import { useMemo } from "preact/hooks";

export function ReplyDiff({ before, after }: { before: string; after: string }) {
  const changes = useMemo(() => changesBetween(before, after), [before, after]);
  if (before === after) return <p class="muted">Nothing: the two replies are the same.</p>;
  if (!changes) return <p class="muted">The replies differ too much to mark word by word. Both are below.</p>;
  return (
    <div class="text boxed diff">
      {changes.map(({ same, removed, added }) => (
        <>
          {same}
          {removed && <del>{removed}</del>}
          {added && <ins>{added}</ins>}
        </>
      ))}
    </div>
  );
}

/** Changes that only a space keeps apart are joined, so that a rewritten phrase reads as a phrase. */
function changesBetween(before: string, after: string) {
  const parts = diffWordsWithSpace(before, after, { timeout: 60 });
  if (!parts) return undefined;
  let change = { same: "", removed: "", added: "" };
  const changes = [change];
  for (const [at, { value, added, removed }] of parts.entries()) {
    const bridges = !added && !removed && at > 0 && at < parts.length - 1 && value.trim() === "";
    if (removed || bridges) change.removed += value;
    if (added || bridges) change.added += value;
    if (added || removed || bridges) continue;
    change = { same: value, removed: "", added: "" };
    changes.push(change);
  }
  return changes;
}
