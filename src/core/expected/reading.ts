import { type Prose, toProse } from "../answers/prose.js";
import type { Case } from "../suite.js";
import { plainTypography } from "../typography.js";
import { type Passage, toPassage } from "./words.js";

/** What one way of reading made of a reply, for one key. */
export interface Reading {
  pass: boolean;
  /** Completes "read as …". */
  as: string;
  /** The answer that was found in the reply. */
  read?: string;
  /** Why it fails, where that is more than a missing key. Completes "the reply …". */
  fault?: string;
  /** Only the rater can tell whether it fails. */
  open?: boolean;
}

/** A case and its reply. Each text is split into words at most once, however many keys there are. */
export class Exchange {
  #said?: Passage & Prose;
  #question?: Passage;
  #system?: Passage;

  constructor(
    readonly testCase: Case,
    readonly reply: string,
  ) {}

  get said(): Passage & Prose {
    if (!this.#said) {
      const question = this.testCase.input.trim();
      // A reply that quotes the whole question has not said what is in it.
      const own = question.length > 20 && question.includes("?") ? this.reply.replace(question, "") : this.reply;
      const prose = toProse(plainTypography(own.replaceAll("—", " - ")));
      this.#said = { ...prose, ...toPassage(prose.text) };
    }
    return this.#said;
  }

  get question(): Passage {
    this.#question ??= toPassage(plainTypography(this.testCase.input));
    return this.#question;
  }

  get system(): Passage {
    this.#system ??= toPassage(plainTypography(this.testCase.system ?? ""));
    return this.#system;
  }

  /** Whether the question's opening or its end has this wording. The middle of a long one is material. */
  asks(wording: RegExp): boolean {
    const { input } = this.testCase;
    return wording.test(input.length > 600 ? `${input.slice(0, 300)}\n${input.slice(-300)}` : input);
  }
}
