/** A sheet's XML, with text in the place of each error, formatted number and formula that has no value. */
export function withCellsAsShown(xml: string, formats: string[], awaitsCalculation: boolean): string {
  return xml.replace(CELL, (cell, prefix: string, attributes: string, formula: string | undefined, value = "") => {
    const type = attribute(attributes, "t") ?? "n";
    const asText = (text: string) =>
      `<${prefix}c r="${attribute(attributes, "r")}" t="str"><${prefix}v>${text}</${prefix}v></${prefix}c>`;
    if (type === "e") return asText(value);
    if (type !== "n") return cell;
    // Programs that write formulas and cannot calculate them leave nothing, or a 0, for the spreadsheet to replace.
    if (formula && (value === "" || (value === "0" && awaitsCalculation))) return asText(NOT_CALCULATED);
    const shown = value && formatted(Number(value), formats[Number(attribute(attributes, "s"))] ?? "");
    return shown ? asText(shown) : cell;
  });
}

export const NOT_CALCULATED = "#NOT CALCULATED";
export const CELL_ERROR = /^#(N\/A|NAME\?|(DIV\/0|VALUE|REF|NUM|NULL|SPILL|CALC)!)$/;

const CELL =
  /<((?:\w+:)?)c(\s[^<>]*)(?<!\/)>\s*(<\1f\b[^<>]*>(?:[^<]*<\/\1f>)?\s*)?(?:<\1v>([^<]*)<\/\1v>\s*|<\1v ?\/>\s*)?<\/\1c>/g;

/** The format code of each cell style, still escaped for XML. */
export function numberFormats(styles: string): string[] {
  const own = styles.match(/<(?:\w+:)?numFmt\s[^<]*/g) ?? [];
  // Those of conditional formats come later, and may reuse an id.
  const codes = new Map(own.reverse().map((tag) => [attribute(tag, "numFmtId"), attribute(tag, "formatCode")]));
  const [, ofCells = ""] = styles.split(/<\/?(?:\w+:)?cellXfs\b/);
  return (ofCells.match(/<(?:\w+:)?xf\s[^<]*/g) ?? []).map((tag) => {
    const id = attribute(tag, "numFmtId");
    return codes.get(id) ?? BUILT_IN[Number(id)] ?? "";
  });
}

const BUILT_IN: Record<number, string> = {
  ...{ 1: "0", 2: "0.00", 3: "0", 4: "0.00", 9: "0%", 10: "0.00%", 37: "0", 38: "0", 39: "0.00", 40: "0.00" },
  ...{ 18: "h:mm", 19: "h:mm:ss", 20: "h:mm", 21: "h:mm:ss", 45: "mm:ss", 46: "[h]:mm:ss" },
};

/** What the library read. A date is in ISO form, since its format mostly follows the reader's country. */
export function cellText(value: unknown): string {
  if (typeof value === "number") return String(significant(value));
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  if (!(value instanceof Date)) return String(value ?? "");
  const [day, time = ""] = new Date(Math.round(value.getTime() / 1000) * 1000).toISOString().split(/[T.]/);
  return time === "00:00:00" ? String(day) : `${day} ${time.replace(/:00$/, "")}`;
}

/** A spreadsheet shows 15 digits, and so 0.3 for 0.1 + 0.2. */
const significant = (value: number) => (Number.isInteger(value) ? value : Number(value.toPrecision(15)));

/**
 * With the format's decimals, leading zeros, percent sign and unit. Thousands are not grouped, since "1,500" has two
 * readings. Nothing, for a date or a rarer format.
 */
function formatted(value: number, code: string): string | undefined {
  const tokens: string[] = code.replaceAll("&quot;", '"').match(/"[^"]*"|\[[^\]]*\]|[\\_*].|&\w+;|[#0?.,]+|./g) ?? [];
  const section = tokens.slice(0, tokens.includes(";") ? tokens.indexOf(";") : undefined);
  const signs = section.filter((token) => token.length === 1 || /^\[[hms<>=&]/i.test(token)).join("");
  if (/[hs]/i.test(signs) && !/[dy]|general/i.test(signs)) return timeOf(value, signs);
  const patterns = section.filter((token) => /^[#0?.,]+$/.test(token));
  const [pattern, whole = "", decimals = ""] = /^([#0,]*[#0])(?:\.(0*#*))?$/.exec(patterns.join(" ")) ?? [];
  if (!pattern || /[a-z@/[]/i.test(signs) || decimals.length > 20) return undefined;
  const digits = digitsOf(Math.abs(value) * (section.includes("%") ? 100 : 1), whole, decimals);
  const shown = section.map((token) => (token === pattern ? digits : literal(token))).join("");
  return `${value < 0 && Number(digits) > 0 ? "-" : ""}${shown.trim()}`;
}

function digitsOf(value: number, whole: string, decimals: string): string {
  const zeros = (pattern: string) => pattern.split("0").length - 1;
  // `toFixed` alone rounds 1.005 down, and a spreadsheet rounds it up.
  const scale = 10 ** decimals.length;
  const [before = "", after = ""] = (Math.round(significant(value * scale)) / scale)
    .toFixed(decimals.length)
    .split(".");
  const fraction = after.replace(/0+$/, "").padEnd(zeros(decimals), "0");
  return before.padStart(zeros(whole), "0") + (fraction && `.${fraction}`);
}

/** `[$€-407]` is a currency sign; other brackets are colours, and `_` and `*` pad. */
function literal(token: string): string {
  if (token.startsWith("[")) return /^\[\$([^-\]]*)/.exec(token)?.[1] ?? "";
  return /^[_*]/.test(token) ? "" : token.replace(/^\\|^"|"$/g, "");
}

function timeOf(days: number, signs: string): string {
  const seconds = Math.round(Math.abs(signs.includes("[") ? days : days % 1) * 86_400);
  const two = (count: number) => String(Math.floor(count)).padStart(2, "0");
  if (!/h/i.test(signs)) return `${two(seconds / 60)}:${two(seconds % 60)}`;
  return `${two(seconds / 3600)}:${two((seconds / 60) % 60)}${/s/i.test(signs) ? `:${two(seconds % 60)}` : ""}`;
}

function attribute(tag: string, name: string): string | undefined {
  const start = tag.indexOf(` ${name}="`);
  return start < 0 ? undefined : tag.slice(start + name.length + 3, tag.indexOf('"', start + name.length + 3));
}
