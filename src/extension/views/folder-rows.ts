import type { Project } from "../projects/project.js";
import type { Row } from "./diffed-tree.js";

/** One folder's rows as they are; several folders' under a row each. */
export async function byFolder(projects: Project[], rowsOf: (project: Project) => Promise<Row[]>): Promise<Row[]> {
  const [only] = projects;
  if (only && projects.length === 1) return rowsOf(only);
  return projects.map((project) => ({
    id: project.root,
    label: project.folder.name,
    tooltip: project.root,
    look: { icon: project.isLoose ? "folder" : "root-folder" },
    expanded: true,
    children: () => rowsOf(project),
  }));
}
