/** A reply without the question, where it repeats that. A sentence quoted from a longer question may be the answer. */
export function withoutEcho(reply: string, question: string): string {
  const asked = question.trim();
  if (asked.length < 12 || reply.length < 0.6 * asked.length) return reply;
  const rest = reply.replaceAll(asked, "\n");
  if (rest !== reply || reply.length > 1.5 * asked.length + 40) return rest;
  const [said, given] = [lettersOf(reply), lettersOf(asked)];
  const isPart = said.length >= 0.6 * given.length && given.includes(said);
  const around = said.length >= given.length && given.length >= 10 ? said.replace(given, "") : undefined;
  return isPart || (around !== undefined && /^(?:q|question|youasked|youareasking|thequestionis)?$/.test(around))
    ? ""
    : reply;
}

const lettersOf = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
