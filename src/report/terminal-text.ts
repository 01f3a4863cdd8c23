/** Text from a model or a file, unable to move the cursor, recolour the screen or command a CI runner. */
export function terminalText(text: string): string {
  return text
    .replace(/\r\n/g, "\n")
    .replace(/(?![\n\t])\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`)
    .replace(/^(\s*):(?=:)/gm, "$1\\:")
    .replace(/##(?=\w*\[)/g, "#\\#");
}
