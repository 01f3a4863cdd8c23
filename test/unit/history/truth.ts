export const IDS = ["q1", "q2", "q3"] as const;
export type CaseId = (typeof IDS)[number];

/** What the test file says and what has been stored, kept as plainly as can be, and what follows from that. */
export class Truth {
  system = "Be kind.";
  readonly cases = Object.fromEntries(IDS.map((id) => [id, { prompt: `Ask ${id}`, wants: "yes" }])) as Record<
    CaseId,
    { prompt: string; wants: string }
  >;
  /** Both are in the order that they were made. A run that is resumed moves to the end. */
  runs: TrueRun[] = [];
  answers: Answer[] = [];
  /** Counts the commands that have run. */
  now = 0;

  requestOf(id: CaseId): string {
    return `${this.system} ${this.cases[id].prompt}`;
  }

  /** The newest, among those given since some command. */
  current(id: CaseId, since = 0): Answer | undefined {
    return this.answers.findLast((answer) => answer.id === id && answer.at >= since);
  }

  isFresh({ id, request, wants }: Answer): boolean {
    return request === this.requestOf(id) && wants === this.cases[id].wants;
  }

  isEdited(id: CaseId): boolean {
    return JSON.stringify(this.cases[id]) !== JSON.stringify(new Truth().cases[id]);
  }

  stateOf(id: CaseId, since = 0) {
    const answer = this.current(id, since);
    return !answer ? "notRun" : !this.isFresh(answer) ? "stale" : statusOf(answer);
  }

  get lastRun(): TrueRun | undefined {
    return this.runs.findLast(({ whole }) => whole);
  }

  /** The cases that have had no answer since the last run began. */
  get left(): CaseId[] {
    return IDS.filter((id) => this.lastRun && !this.current(id, this.lastRun.began));
  }

  /** A resume has the replies given since its run began, or since the first of the unfinished runs that led up to it. */
  canResumeFrom(run: TrueRun, id: CaseId): boolean {
    const before = this.runs.filter((other) => other.whole && other !== run);
    const chain = run.finished ? [] : before.slice(before.findLastIndex(({ finished }) => finished) + 1);
    const since = Math.min(...[run, ...chain].map(({ began }) => began));
    return this.answers.some((one) => one.id === id && one.at >= since && one.request === this.requestOf(id));
  }

  remove(name: string): void {
    this.runs = this.runs.filter((run) => run.name !== name);
    this.answers = this.answers.filter(({ run }) => run !== name);
  }

  /** A renamed file is known by its cases, so most of those in each run must be as they were. */
  get isRecognisable(): boolean {
    return this.runs.every(({ name }) => {
      const own = this.answers.filter(({ run }) => run === name);
      const same = own.filter(
        ({ id, request, wants }) => request.endsWith(this.cases[id].prompt) && wants === this.cases[id].wants,
      );
      return same.length * 2 > own.length;
    });
  }

  get file() {
    const test_cases = IDS.map((id) => ({
      id,
      prompt: this.cases[id].prompt,
      criteria: { contains: this.cases[id].wants },
    }));
    return { defaults: { system_prompt: this.system }, test_cases };
  }
}

export interface TrueRun {
  /** Of its files. */
  name: string;
  /** It set out to answer every case. */
  whole: boolean;
  began: number;
  finished: boolean;
}

export interface Answer {
  id: CaseId;
  run: string;
  at: number;
  request: string;
  wants: string;
  /** No two calls get the same. */
  reply: string;
}

export const statusOf = ({ reply, wants }: Answer) => (reply.includes(wants) ? "passed" : "failed");
