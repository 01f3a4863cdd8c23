import type { Span } from "../answers/context.js";

export interface CalendarDate extends Span {
  year?: number;
  month?: number;
  day?: number;
}

/** Dates with a month, and bare years. 05/06/1972 is none, since it is read differently from country to country. */
export function findDates(text: string): CalendarDate[] {
  return Array.from(text.matchAll(DATE), ({ 0: written, index: start, groups = {} }) => {
    const number = (...names: string[]) => names.map((name) => Number(groups[name])).find((value) => value > 0);
    const name = (groups.name1 ?? groups.name2)?.slice(0, 3).toLowerCase();
    return {
      year: number("year1", "year2", "year3", "year4"),
      month: name ? MONTHS.findIndex((month) => month.startsWith(name)) + 1 : number("month"),
      day: number("day1", "day2", "day3"),
      start,
      end: start + written.length,
    };
  });
}

/** The date that a text is, after at most a preposition and a weekday. */
export function parseDate(written: string): CalendarDate | undefined {
  const text = written.replace(/^(?:(?:on|in|since|by) )?(?:[a-z]{3,6}day,? )?(?:the )?|[.,]$/gi, "");
  const [date] = text.length < 40 ? findDates(text) : [];
  return date?.start === 0 && date.end === text.length ? date : undefined;
}

/** `vaguer`: it agrees as far as it goes, as 1972 does with 5 May 1972. */
export function compareDates(key: CalendarDate, date: CalendarDate): "same" | "vaguer" | "other" {
  const parts = (["year", "month", "day"] as const).filter((part) => key[part] !== undefined);
  const shared = parts.filter((part) => date[part] !== undefined);
  if (shared.length === 0 || shared.some((part) => date[part] !== key[part])) return "other";
  return shared.length === parts.length ? "same" : "vaguer";
}

const MONTHS = "january february march april may june july august september october november december".split(" ");
const MONTH = String.raw`(?:${MONTHS.flatMap((month) => [month, month.slice(0, 3)]).join("|")}|sept)\b`;
const day = (name: string) => String.raw`(?<${name}>[0-3]?\d)(?:st|nd|rd|th)?\b`;
const year = (name: string) => String.raw`(?:\.?,? (?:of )?(?<${name}>\d{3,4})\b)`;

const DATE = new RegExp(
  String.raw`(?<![a-z\d$€£]|\d[.,])(?:${[
    String.raw`(?<year1>\d{4})[-/年](?<month>[01]?\d)[-/月](?<day1>[0-3]?\d)日?(?!\d)`,
    String.raw`${day("day2")}\.? (?:of )?(?<name1>${MONTH})${year("year2")}?`,
    String.raw`(?<name2>${MONTH})(?=\.?,? (?:of |the )?\d)(?:\.? (?:the )?${day("day3")})?${year("year3")}?`,
    String.raw`(?<year4>1\d{3}|20\d\d)(?![a-z\d%]|[.,]\d|'s)`,
  ].join("|")})`,
  "gi",
);
