/** What a function returned, once it is all there: a promise is awaited, and a stream of text is joined. */
export async function wholeValue(returned: unknown): Promise<unknown> {
  const value = await returned;
  if (typeof value !== "object" || value === null || !(Symbol.asyncIterator in value)) return value;
  let text = "";
  for await (const piece of value as AsyncIterable<unknown>) {
    if (typeof piece !== "string") throw new Error("The function returned a stream of something other than text.");
    text += piece;
  }
  return text;
}
