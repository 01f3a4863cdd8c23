import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { escapeHtml, PAGE_END, pageStart } from "./html-shell.js";
import type { ReportData } from "./viewer-messages.js";
import { writeWholeFile } from "./write-whole-file.js";

export interface PageContent {
  title: string;
  /** Paragraphs for a reader whose mail client or CI server runs no scripts. */
  plain: string[];
  data: ReportData;
  /** Elements that hold the rows. */
  blocks?: AsyncIterable<string>;
}

/** Writes the viewer and its data as one file. */
export function writePage(path: string, content: PageContent): Promise<void> {
  return writeWholeFile(path, pageParts(content));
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
