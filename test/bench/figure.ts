export interface Figure {
  name: string;
  value: number;
  unit: string;
  /** The most that is acceptable, or with `atLeast` the least. */
  target?: number;
  atLeast?: boolean;
}

export interface Bench {
  /** The Node that runs every tool. */
  node: string;
  /** promptfoo's entry script. It is not a dependency. */
  promptfoo?: string;
  /** A Python that has the section's peers: `inspect-ai`, `openai` and `lm-eval[api]`, or `gepa`. Nor are those. */
  python?: string;
  /** The most cases or replies of a set, to try the comparison out. */
  limit?: string;
}
