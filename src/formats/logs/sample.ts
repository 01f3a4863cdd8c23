import { hash } from "node:crypto";
import type { Conversation } from "./read-log.js";

/**
 * Takes a log's conversations one by one in fixed memory, and picks a varied few. It holds a fair draw of them and
 * those with the rarest words. Nothing is left to chance: the draw goes by each one's hash.
 */
export class Sample {
  /** Conversations that are no repeat and no start of another. */
  distinct = 0;
  /** Requests that say what an earlier one said, and those that are a turn or a tool step of a longer conversation. */
  duplicates = 0;
  steps = 0;
  private held = new Map<number, Candidate>();
  /** A fingerprint of each conversation up to each of its turns. Its lowest bit says that a later turn was seen. */
  private readonly seen = new Uint32Array(2 ** 23);
  /** In how many conversations each word occurs, by its hash. */
  private readonly counts = new Uint32Array(2 ** 20);

  constructor(private readonly limit: number) {}

  add(conversation: Conversation): void {
    const keys = keysOf(conversation);
    const key = keys.pop() as number;
    const slot = this.slotOf(key);
    const [mark = 0, same] = [this.seen[slot], this.held.get(key)];
    if (mark !== 0 || same) {
      const longer = same ? conversation.messages.length - same.conversation.messages.length : 0;
      const isStep = mark & 1 || longer !== 0 || conversation.messages.at(-1)?.tool_calls;
      this[isStep ? "steps" : "duplicates"]++;
      if (same && longer > 0) Object.assign(same, { conversation, words: wordsOf(conversation) });
      return;
    }
    this.seen[slot] = fingerprintOf(key);
    this.distinct++;
    for (const earlier of keys) {
      const at = this.slotOf(earlier);
      if (this.seen[at] === fingerprintOf(earlier)) [this.distinct, this.steps] = [this.distinct - 1, this.steps + 1];
      this.seen[at] = fingerprintOf(earlier) | 1;
      this.held.delete(earlier);
    }
    const words = wordsOf(conversation);
    for (const word of words) (this.counts[word] as number)++;
    this.held.set(key, { key, conversation, words, rarity: 0 });
    if (this.held.size >= 3 * this.share) this.thin();
  }

  /** In the log's order. The first picks follow the traffic; each of the rest is the least like all before it. */
  pick(): Conversation[] {
    const all = [...this.held.values()];
    const picked = all.length <= this.limit ? all : this.spread(all.sort((a, b) => a.key - b.key));
    return picked.map(({ conversation }) => conversation).sort((a, b) => a.line - b.line);
  }

  private spread(all: Candidate[]): Candidate[] {
    const weightOf = (word: number) => Math.log(1 + this.distinct / (this.counts[word] || 1)) ** 2;
    const left = all.map((each) => ({
      ...each,
      size: Math.sqrt(each.words.reduce((sum, word) => sum + weightOf(word), 0)) || 1,
      likeness: 0,
      shared: 0,
    }));
    const withWord = new Map<number, typeof left>();
    for (const each of left)
      for (const word of each.words) withWord.get(word)?.push(each) ?? withWord.set(word, [each]);
    const picked: Candidate[] = [];
    while (picked.length < this.limit) {
      const typical = picked.length < this.limit * TYPICAL ? left.find(({ likeness }) => likeness < ALIKE) : undefined;
      const next = typical ?? left.reduce((best, each) => (each.likeness < best.likeness ? each : best));
      picked.push(...left.splice(left.indexOf(next), 1));
      for (const word of next.words) {
        const weight = weightOf(word);
        for (const each of withWord.get(word) ?? []) each.shared += weight;
      }
      for (const each of left) {
        each.likeness = Math.max(each.likeness, each.shared / each.size / next.size);
        each.shared = 0;
      }
    }
    return picked;
  }

  private get share(): number {
    return Math.max(1000, this.limit);
  }

  private thin(): void {
    const all = [...this.held.values()].sort((a, b) => a.key - b.key);
    const rest = all.splice(this.share);
    // The mean, so that one name or id does not make a common request rare.
    for (const each of rest)
      each.rarity = each.words.reduce((sum, word) => sum - Math.log(this.counts[word] || 1), 0) / each.words.length;
    const rare = rest.sort((a, b) => b.rarity - a.rarity).slice(0, this.share);
    this.held = new Map([...all, ...rare].map((each) => [each.key, each]));
  }

  /** Past some millions of turns the table forgets old ones, and a repeat of those is then counted as new. */
  private slotOf(key: number): number {
    const first = Math.floor(key / 2 ** 29);
    for (let step = 0; step < 64; step++) {
      const slot = (first + step) % this.seen.length;
      const mark = this.seen[slot] as number;
      if (mark === 0 || mark >>> 1 === fingerprintOf(key) >>> 1) return slot;
    }
    this.seen[first] = 0;
    return first;
  }
}

interface Candidate {
  key: number;
  conversation: Conversation;
  words: number[];
  rarity: number;
}

/** The share of picks that follow the traffic, and the likeness at which one of those adds nothing. */
const [TYPICAL, ALIKE] = [0.3, 0.5];

const fingerprintOf = (key: number) => (key % 2 ** 29) * 4 + 2;

/** A 52-bit hash of the system prompt and the user's messages, up to each of those. */
function keysOf({ messages }: Conversation): number[] {
  let digest = systemOf(messages);
  return messages.flatMap(({ role, content }) => {
    if (role !== "user") return [];
    digest = hash("sha1", digest + content.toLowerCase().replace(/\s+/g, " ").trim());
    return Number.parseInt(digest.slice(0, 13), 16);
  });
}

/** Apps put the time into their system prompt, which is still the same prompt. */
function systemOf([first]: Conversation["messages"]): string {
  const text = first?.role === "system" ? first.content : "";
  if (text !== lastSystem.text) lastSystem = { text, digest: hash("sha1", text.replace(TIME, "")) };
  return lastSystem.digest;
}

let lastSystem = { text: "", digest: "" };
const TIME = /\d{4}-\d\d-\d\d|\d\d?:\d\d(:\d\d(\.\d+)?)?/g;

/** What tells kinds of request apart: the user's words without numbers and ids, the tools called and the system prompt. */
function wordsOf({ messages }: Conversation): number[] {
  const said = messages.map(({ role, content }) => (role === "user" ? content : "")).join(" ");
  const text = said.length > 2000 ? `${said.slice(0, 1000)} ${said.slice(-1000)}` : said;
  const words = (text.toLowerCase().match(WORD) ?? []).filter((word) => !/[\d@]/.test(word));
  const tools = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ name }) => `${name}()`));
  return [...new Set([...words, ...tools, systemOf(messages)].map(slotOfWord))];
}

/** Scripts that have no spaces are taken two letters at a time. */
const WORD = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]{1,2}|[\p{L}\p{M}\d_@]+/gu;

function slotOfWord(word: string): number {
  let sum = 0x811c9dc5;
  for (let at = 0; at < word.length; at++) sum = Math.imul(sum ^ word.charCodeAt(at), 0x01000193);
  return (sum ^ (sum >>> 20)) & (2 ** 20 - 1);
}
