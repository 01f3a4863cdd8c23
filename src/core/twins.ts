import { groupBy } from "./group-by.js";
import type { Result } from "./result.js";

/**
 * The rows, each under the id that its case has now. Twins are cases with one question or one name. Their ids differ by
 * a suffix that goes by their order, so deleting or moving one hands its id to another, and only the hashes tell whose a
 * row is. The row of a twin that is gone gets an id that no case has. Gives the very same list where nothing has moved.
 */
export function followTwins<Row extends Stamp>(
  rows: Row[],
  ids: string[],
  hashesOf: (id: string) => Hashes | undefined,
): Row[] {
  const suffixed = [...ids, ...rows.map(({ question_id }) => question_id)].filter((id) => stemOf(id) !== id);
  const stems = new Set(suffixed.map(stemOf));
  if (stems.size === 0) return rows;
  const twins = ids.filter((id) => stems.has(stemOf(id)));
  const left = new Set(rows.filter(({ question_id }) => stems.has(stemOf(question_id))));
  const moves = new Map<Row, string>();
  const taken = new Set<string>();
  /** By a closer likeness than the one that is being tried. */
  const [settled, movedTo] = [new Set<string>(), new Set<string>()];
  for (const likeness of [sentAlike, askedAlike]) {
    const keyOf = (id: string, hashes = hashesOf(id)) => `${stemOf(id)}\n${hashes && likeness(hashes)}`;
    const alike = new Map(groupBy(twins, (id) => keyOf(id)).map((same) => [keyOf(same[0]), new Set(same)]));
    const found: [row: Row, id: string][] = [];
    for (const mayMove of [false, true]) {
      for (const row of left) {
        const { question_id: own, attempt, repeat } = row;
        const same = alike.get(keyOf(own, row));
        const slot = (id: string) => `${attempt} ${repeat} ${id}`;
        const isFree = (id: string) => !taken.has(slot(id)) && !(mayMove ? settled : movedTo).has(id);
        const id = (mayMove ? [...(same ?? [])] : same?.has(own) ? [own] : []).find(isFree);
        if (id === undefined) continue;
        taken.add(slot(id));
        left.delete(row);
        found.push([row, id]);
      }
    }
    for (const [row, id] of found) {
      settled.add(id);
      if (id !== row.question_id) movedTo.add(moves.set(row, id).get(row) as string);
    }
  }
  for (const row of left) if (movedTo.has(row.question_id)) moves.set(row, `${row.question_id} (removed)`);
  return moves.size === 0 ? rows : rows.map((row) => (moves.has(row) ? { ...row, question_id: moves.get(row) } : row));
}

/** The earlier rows, under the ids that their cases have among the later ones. */
export function underIdsOf<Row extends Stamp>(earlier: Row[], later: Stamp[]): Row[] {
  const byId = new Map(later.map((row) => [row.question_id, row]));
  return followTwins(earlier, [...byId.keys()], (id) => byId.get(id));
}

/** What an id shares with its twins'. */
export const stemOf = (id: string) => (id.endsWith(")") ? id.replace(/( \([\da-f]{6}\))?( \(\d+\))?$/, "") : id);

type Hashes = Partial<Pick<Result, "case_hash" | "prompt_hash">>;
type Stamp = Hashes & Pick<Result, "question_id"> & Partial<Pick<Result, "attempt" | "repeat">>;

const askedAlike = ({ case_hash }: Hashes) => case_hash;
const sentAlike = ({ case_hash, prompt_hash }: Hashes) => `${case_hash} ${prompt_hash}`;
