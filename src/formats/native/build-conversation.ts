import type { Case, Turn } from "../../core/suite.js";
import { nameInTurn } from "../../core/turns.js";
import { clip } from "../../core/wording.js";
import type { UnplacedCase } from "../case-list.js";
import { type Fault, inside, keyFault, spanOf } from "../syntax/document.js";
import { buildCase, type CaseContext } from "./build-case.js";
import { type Draft, placeOf } from "./read-draft.js";
import { readTexts, type Texts } from "./read-texts.js";

export const isConversation = ({ turns, user }: Draft, defaults: Draft) =>
  Boolean(turns || user || defaults.user?.goal);

/** A case with `turns`, a `user` or both. Each turn is built as a case is, and so is the goal, for its variables. */
export function buildConversation(id: string, draft: Draft, own: Texts, outer: CaseContext): UnplacedCase {
  const { reading, defaults, variant } = outer;
  const { as_written } = draft.fields;
  const context = { ...outer, isPart: true };
  const faults: Fault[] = strayKeys(draft, own);
  // The defaults' checks are on the whole conversation, and their passage and attachments go with its first message.
  const bare: CaseContext = {
    ...context,
    defaults: {
      ...defaults,
      fields: { weights: defaults.fields.weights, tools: draft.fields.tools ?? defaults.fields.tools },
      criteria: new Map(),
      choices: undefined,
    },
    texts: { ...context.texts, context: undefined, system: undefined, messages: undefined },
    variant: { ...variant, system: undefined },
  };
  const part = (turn: Draft, texts: Texts, within: CaseContext) => {
    const vars = own.vars || texts.vars ? { ...own.vars, ...texts.vars } : undefined;
    return buildCase(id, { ...turn, written: { ...draft.written, ...turn.written } }, { ...texts, vars }, within);
  };
  const passage = own.context ?? context.texts.context;
  const parts = (draft.turns ?? []).map((turn, at) => {
    const texts = readTexts(turn, reading, as_written);
    if (at === 0) texts.context ??= passage;
    return part(turn, texts, bare);
  });

  const user = draft.user || defaults.user?.goal ? { ...defaults.user, ...draft.user } : undefined;
  const userPlace = inside(draft.user ? draft.place : defaults.place, "user");
  const asked = {
    ...draft,
    fields: { prompt: user?.goal },
    keys: { prompt: ["user", "goal"] },
    criteria: new Map(),
    faults: [],
    place: draft.user?.goal ? draft.place : defaults.place,
  };
  const goalTexts = user?.goal ? readTexts(asked, reading, as_written) : undefined;
  // A goal is the user's own template, though it is under no key that a prompt has.
  if (goalTexts?.prompt && !as_written) goalTexts.prompt.fills = undefined;
  const goal = goalTexts && part(asked, goalTexts, unwrapped(bare));
  if (user && !goal && draft.faults.length === 0) faults.push({ ...userPlace, message: '"user" needs a "goal".' });

  const speaksFirst = parts.length === 0 && !own.prompt && !variant.prompt && !context.texts.prompt;
  const stand = { text: goal?.input || "?", place: userPlace, fills: "none" as const };
  const asksItself = parts.length === 0 && !speaksFirst;
  const whole = asksItself
    ? buildCase(id, draft, own, context)
    : buildCase(id, draft, { ...own, prompt: stand }, unwrapped(context));
  if (speaksFirst && (whole.attachments || passage)) {
    const message = 'A simulated user sends only its own words. Give the case a first "prompt".';
    faults.push({ ...userPlace, message });
  }
  const turns = (asksItself ? [{ ...whole, expected: undefined }] : parts).map(turnIn);
  const [first] = turns;
  if (first && parts[0] && whole.attachments) first.attachments = [...whole.attachments, ...(first.attachments ?? [])];

  const ofTurns = parts.flatMap(({ checks = [] }, at) =>
    checks.map((check) => ({ ...check, name: nameInTurn(at + 1, check.name), turn: at + 1 })),
  );
  const checks = [...ofTurns, ...(whole.checks ?? [])];
  const all = [whole, ...parts, ...(goal ? [goal] : [])];
  const invalid = all.find((each) => each.invalid !== undefined)?.invalid;
  if (invalid === undefined && checks.every(({ weight }) => weight === 0)) {
    faults.push({ ...draft.place, message: 'This conversation checks nothing. Give it, or a turn, "criteria".' });
  }
  const maxTurns = user?.max_turns ?? turns.length + DEFAULT_TURNS;
  if (maxTurns < turns.length) {
    const message = `"max_turns" counts the ${turns.length} written turns too.`;
    faults.push({ ...inside(userPlace, "max_turns"), message });
  }
  for (const fault of faults) reading.report(fault, id);
  return {
    ...whole,
    name:
      whole.name ??
      (speaksFirst && draft.fields.id === undefined ? clip(whole.input.replace(/\s+/g, " "), 70) : undefined),
    input: first?.input ?? whole.input,
    attachments: first?.attachments,
    turns,
    user: goal && { goal: goal.input, maxTurns, model: user?.model },
    checks,
    checkCode: all.map(({ checkCode }) => checkCode ?? "").join("") || undefined,
    invalid: invalid ?? faults[0]?.message,
    files: [...new Set(all.flatMap(({ files }) => files))],
    spanOfCheck(name) {
      const [, turn, criterion] = /^turn (\d+)(?: (.+))?$/.exec(name) ?? [];
      if (!turn) return whole.spanOfCheck(name);
      const written = draft.turns?.[Number(turn) - 1];
      const inTurn = criterion ? parts[Number(turn) - 1]?.spanOfCheck(criterion) : undefined;
      // A check of the defaults' is not written in any turn.
      return inTurn ?? spanOf(written ? placeOf(written, "prompt") : inside(userPlace, "goal"));
    },
  };
}

/** How many messages a simulated user may send, unless the case says. */
const DEFAULT_TURNS = 8;

/** Without the file's prompts, which go only around what the user says. */
function unwrapped(context: CaseContext): CaseContext {
  const { texts, variant } = context;
  return { ...context, texts: { ...texts, prompt: undefined }, variant: { ...variant, prompt: undefined } };
}

function turnIn({ input, expected, attachments, vars, templated, outputSchema }: Case): Turn {
  return { input, expected, attachments, vars, templated, outputSchema };
}

/** Keys that would do nothing where they are. */
function strayKeys(draft: Draft, own: Texts): Fault[] {
  const faults = (draft.turns ?? []).flatMap((turn) =>
    Object.keys(turn.fields)
      .filter((key) => !TURN_KEYS.test(key))
      .map((key) => keyFault(placeOf(turn, key), `"${key}" is for the whole conversation. Put it beside "turns".`)),
  );
  for (const { place, turns, user } of draft.turns ?? []) {
    if (turns || user)
      faults.push({ ...place, message: 'A turn cannot have "turns" or a simulated "user" of its own.' });
  }
  for (const { criteria } of draft.turns ?? []) {
    const review = criteria.get("review");
    if (review)
      faults.push(keyFault(review.place, 'A person reviews the whole conversation. Put "review" beside "turns".'));
  }
  if (draft.turns && own.prompt) {
    faults.push({ ...own.prompt.place, message: 'This case has both a prompt and "turns". Make it the first turn.' });
  }
  if (draft.turns && draft.choices) faults.push(keyFault(placeOf(draft, "choices"), '"choices" belong to a turn.'));
  return faults;
}

const TURN_KEYS = /^(prompt|expected|context|attachments|output_schema|vars|weights|id|name|description)$/;
