import { requestFor } from "../core/run/job.js";
import type { OpenTarget } from "./open-targets.js";
import type { Plan } from "./plan-run.js";

export interface RequestPreview {
  case: string;
  model: string;
  variant: string;
  /** Absent for the user's own system, whose `body` is what it is called with. */
  url?: string;
  body: unknown;
}

/** Exactly what the plan would send for each case, without secrets. */
export function previewRequests({ jobs, workspace }: Plan): RequestPreview[] {
  return jobs.flatMap(({ job: { suite, target }, run }) =>
    Array.from(suite.cases, (testCase) => {
      const request = requestFor(testCase, target);
      const answerer: OpenTarget = testCase.answerer ?? target;
      const sent = answerer.preview?.(request) ?? { body: { input: testCase.input, ...request } };
      return workspace.secrets.redact({ case: testCase.id, model: answerer.name, variant: run.template, ...sent });
    }),
  );
}
