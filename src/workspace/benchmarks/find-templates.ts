import { basename, dirname, join } from "node:path";
import { type Problem, ProblemsError } from "../../core/problem.js";
import { BUILT_IN_TEMPLATES } from "../../formats/templates/built-in-templates.js";
import { readTemplate } from "../../formats/templates/read-template.js";
import { looksLikeTemplate, type Template } from "../../formats/templates/template.js";
import type { Workspace } from "../workspace.js";
import { findBenchmarks, type LocalBenchmark, refuseUnknown } from "./find-benchmarks.js";

export interface FoundTemplate {
  name: string;
  aliases: string[];
  /** Absolute; absent for one that is built in. */
  path?: string;
  /** Absent when it has problems. */
  template?: Template;
  problems: Problem[];
}

/** Every template, in the order of precedence for this benchmark. Of two with one name, the first is used. */
export async function findTemplates(workspace: Workspace, benchmark?: LocalBenchmark): Promise<FoundTemplate[]> {
  const all = await findBenchmarks(workspace);
  const read = new Set<string>();
  const inFolders = (folders: string[]) =>
    folders.flatMap((folder) => {
      if (read.has(folder)) return [];
      read.add(folder);
      return workspace.files
        .glob("*.json", join(folder, "templates"))
        .flatMap((path) => readFile(workspace, path) ?? []);
    });
  const builtIn = (template: Template): FoundTemplate => ({ name: template.name, aliases: [], template, problems: [] });
  // Pulze's README has users put their templates for any benchmark in Pulze-v0.1's folder.
  const pulze = all.filter(({ id }) => id === "pulze").map(({ folder }) => folder);
  return [
    ...inFolders(benchmark ? [benchmark.folder] : []),
    ...(benchmark?.template ? [builtIn(benchmark.template)] : []),
    ...inFolders([
      ...(benchmark ? [dirname(benchmark.folder)] : []).filter((folder) => folder.startsWith(workspace.root)),
      workspace.root,
      ...pulze,
    ]),
    ...BUILT_IN_TEMPLATES.map(builtIn),
    ...inFolders(all.map(({ folder }) => folder)),
  ];
}

/** Throws a `UsageError` when there is no such template, or when it is broken. */
export async function findTemplate(workspace: Workspace, benchmark: LocalBenchmark, name: string) {
  const all = await findTemplates(workspace, benchmark);
  const stem = name.replace(/\.json$/i, "").toLowerCase();
  const found =
    all.find((candidate) => candidate.name.toLowerCase() === stem) ??
    all.find(({ aliases }) => aliases.some((alias) => alias.toLowerCase() === stem));
  if (!found) refuseUnknown("template", name, [...new Set(all.map((candidate) => candidate.name))]);
  if (!found.template) throw new ProblemsError(found.problems);
  return { template: found.template, path: found.path };
}

/** Nothing for other JSON: many projects keep e-mail or deployment templates in a folder of this name. */
function readFile({ files }: Workspace, path: string): FoundTemplate | undefined {
  const name = basename(path).replace(/\.json$/i, "");
  try {
    const text = files.read(path);
    return looksLikeTemplate(text) || text.trim() === "" ? { name, path, ...readTemplate(path, text) } : undefined;
  } catch (thrown) {
    if (!(thrown instanceof ProblemsError)) throw thrown;
    return { name, path, aliases: [], problems: thrown.problems };
  }
}
