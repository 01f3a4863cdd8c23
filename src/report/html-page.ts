import { hash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { escapeHtml, PAGE_END, pageStart } from "./html-shell.js";
import type { ReportData } from "./viewer-messages.js";

export interface PageContent {
  title: string;
  /** Paragraphs for a reader whose mail client or CI server runs no scripts. */
  plain: string[];
  data: ReportData;
  /** Elements that hold the rows. */
  blocks?: AsyncIterable<string>;
}

/** Writes the viewer and its data as one file. A reader sees the old file or the new, never half of one. */
export async function writePage(path: string, content: PageContent): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const draft = `${path}.${randomUUID().slice(0, 8)}.tmp`;
  try {
    await writeFile(draft, pageParts(content));
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** JSON that cannot end, or change the parsing of, the script element that holds it. */
export function inertJson(json: string): string {
  return json.replaceAll("<", "\\u003c");
}

async function* pageParts({ title, plain, data, blocks }: PageContent): AsyncGenerator<string> {
  const read = (file: string) => readFile(join(DIST_DIR, file), "utf8");
  const [script, style] = await Promise.all([read("viewer.js"), read("viewer.css")]);
  const allow = (code: string) => `'sha256-${hash("sha256", code, "base64")}'`;
  yield pageStart(title, { script: allow(script), style: allow(style) }, `<style>${style}</style>`);
  yield `<div id="app"><main class="no-script">
<h1>${escapeHtml(title)}</h1>
${plain.map((line) => `<p>${escapeHtml(line)}</p>`).join("\n")}
<noscript><p>The full report needs JavaScript.</p></noscript>
</main></div>
<script type="application/json" id="report">${inertJson(JSON.stringify(data))}</script>
`;
  if (blocks) yield* blocks;
  yield `<script>${script}</script>${PAGE_END}`;
}
