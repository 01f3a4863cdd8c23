/** How a judge's verdicts compare with a person's labels on the same replies. */
export interface Agreement {
  labelled: number;
  agreed: number;
  /** Cohen's kappa. Null with no labels, or when judge and labels only ever give the same one verdict. */
  kappa: number | null;
  /** Labelled verdicts that the judge passed, and how many of those the label fails. */
  passes: number;
  falsePasses: number;
  fails: number;
  falseFails: number;
}

export function agreementOf(pairs: { judge: boolean; label: boolean }[]): Agreement {
  const count = (judge: boolean, label: boolean) => pairs.filter((p) => p.judge === judge && p.label === label).length;
  const [bothPass, falsePasses] = [count(true, true), count(true, false)];
  const [bothFail, falseFails] = [count(false, false), count(false, true)];
  const [passes, fails] = [bothPass + falsePasses, bothFail + falseFails];
  // Kappa for a two-by-two table, in whole numbers, so that the undefined case is exactly 0.
  const spread = passes * (falsePasses + bothFail) + fails * (falseFails + bothPass);
  const kappa = spread === 0 ? null : (2 * (bothPass * bothFail - falsePasses * falseFails)) / spread;
  return { labelled: pairs.length, agreed: bothPass + bothFail, kappa, passes, falsePasses, fails, falseFails };
}
