/** The start of the viewer's page, for the panel and for a report. Only what `allowed` names may load or run in it. */
export function pageStart(title: string, allowed: { script: string; style: string }, styleElement: string): string {
  const policy = `default-src 'none'; script-src ${allowed.script}; style-src ${allowed.style}; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(title)}</title>
${styleElement}
</head>
<body>
`;
}

export const PAGE_END = "\n</body>\n</html>\n";

export function escapeHtml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
