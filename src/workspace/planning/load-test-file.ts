import { resolve } from "node:path";
import { lazyMap } from "../../core/lazy-list.js";
import { formatProblems, problemAt, refuseErrors } from "../../core/problem.js";
import type { ScoreContext } from "../../core/scorer.js";
import { namesSecret } from "../../core/secrets.js";
import { matcherFor } from "../../core/select-cases.js";
import { streamSuiteFile, suiteFromData } from "../../formats/read-suite-file.js";
import type { FileCase, PrepareHost, SuiteFile } from "../../formats/suite-file.js";
import type { TestCase, TestFile } from "../../formats/test-file-schema.js";
import { relativeName } from "../file-paths.js";
import type { Workspace } from "../workspace.js";
import type { RunRequest, SuiteSource } from "./run-request.js";

/** Without `runScript` no template or script runs, and such cases stay as they are listed. */
export async function loadTestFile(
  workspace: Workspace,
  file: string | SuiteFile,
  request: RunRequest,
  runScript?: ScoreContext["runScript"],
): Promise<SuiteSource> {
  const read = typeof file === "string" ? await streamSuiteFile(resolve(workspace.root, file), workspace.files) : file;
  const matches = matcherFor(request);
  const leftOut = new Set(read.problems.flatMap(({ caseId }) => caseId ?? []));
  for (const { cases } of leftOut.size > 0 ? read.variants : []) {
    for (const testCase of cases) if (matches(testCase)) leftOut.delete(testCase.id);
  }
  const problems = read.problems.filter(({ caseId }) => caseId === undefined || !leftOut.has(caseId));
  refuseErrors(problems);

  const name = relativeName(workspace, read.path);
  const host = runScript && prepareHost(workspace, runScript);
  const sourceOf = ({ span }: FileCase) =>
    relativeName(workspace, span.file) + (span.row ? ` (${span.row})` : `:${span.line}`);
  const variants: SuiteSource["variants"] = [];
  for (const { label, cases, prepare } of read.variants) {
    if (request.variants && !request.variants.includes(label)) continue;
    const prepared = prepare && host ? await prepare([...cases].filter(matches), host) : [];
    const byId = new Map(prepared.map((testCase) => [testCase.id, testCase]));
    const ready = lazyMap(cases, (listed) => byId.get(listed.id) ?? listed);
    variants.push({ label, suite: { name, cases: ready, sourceOf } });
  }
  const mapping = read.mapping?.description ? [problemAt(read.path, read.mapping.description)] : [];
  const inputs = [read.path, ...read.dependencies];
  return {
    suite: { kind: "file", name },
    variants,
    settings: read.settings,
    file: read,
    inputs,
    notes: formatProblems([...mapping, ...problems]),
  };
}

function prepareHost({ variable, secrets }: Workspace, runScript: PrepareHost["runScript"]): PrepareHost {
  return {
    runScript,
    variable(name) {
      const value = variable(name)?.value;
      if (value && namesSecret(name)) secrets.add(value);
      return value;
    },
  };
}

/** Cases that a program holds, read as if they were a test file in the root. */
export async function readTests({ root, files }: Workspace, tests: TestCase[] | TestFile): Promise<SuiteFile> {
  return suiteFromData(tests, root, files);
}
