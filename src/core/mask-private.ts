import { isContainer } from "./loose-json.js";
import { maskData, maskText } from "./mask-secrets.js";
import { isSecret, looksGenerated, MASK, REFERENCE, type Secrets } from "./secrets.js";

/**
 * A copy of the data in which each secret, e-mail address and phone number is a numbered mask, such as `[email 2]`. A
 * value that is recognised in one place is masked in all, with the same number. `known` are the user's own keys.
 */
export function maskPrivate<Data>(data: Data, known?: Secrets): { data: Data; masked: Masked } {
  const masks = { secret: new Map<string, string>(), email: new Map(), phone: new Map() };
  const maskOf = (kind: keyof typeof masks, value: string): string => {
    if (!masks[kind].has(value)) masks[kind].set(value, `[${kind} ${masks[kind].size + 1}]`);
    return masks[kind].get(value) as string;
  };
  const [secrets, numbers] = [new Set<string>(), new Map<string, "phone" | "secret">()];
  mapLeaves(data, (text, name) => {
    maskData({ [name]: text }, (secret) => secrets.add(secret));
    for (const secret of secretsIn(text)) secrets.add(secret);
    for (const { 0: number, index } of text.matchAll(NUMBER)) {
      const before = `${name} ${text.slice(Math.max(0, index - 60), index)}`;
      const kind = kindOf(number, before, text.slice(index + number.length, index + number.length + 25));
      if (kind) numbers.set(digitsOf(number, kind), kind);
    }
    return text;
  });

  const longestFirst = [...secrets].filter((secret) => !NO_SECRET.test(secret)).sort((a, b) => b.length - a.length);
  const used = new Set<string>();
  const masked = mapLeaves(data, (written) => {
    let text = written;
    for (const secret of longestFirst) {
      if (!text.includes(secret)) continue;
      // A short one may be a part of a longer word or number.
      const [from, to] = secret.length < 12 ? ["(?<![A-Za-z\\d$]|\\d[-./:,])", "(?![A-Za-z\\d]|[-./:,]\\d)"] : ["", ""];
      text = text.replace(new RegExp(from + secret.replace(/\W/g, "\\$&") + to, "g"), () => maskOf("secret", secret));
    }
    const redacted = known?.redact(text) ?? text;
    if (redacted !== text) used.add(MASK);
    return redacted
      .replace(EMAIL, (address) => maskOf("email", address.toLowerCase().replace("%40", "@")))
      .replace(NUMBER, (number: string, at: number, whole: string) => {
        const kind = numbers.get(digitsOf(number, "secret")) ?? numbers.get(digitsOf(number, "phone"));
        const mask = kind && maskOf(kind, digitsOf(number, kind));
        // JSON in which it was a number stays JSON.
        const isInJson = /": ?$/.test(whole.slice(Math.max(0, at - 3), at)) && /^\s*[{[]/.test(whole);
        return !mask ? number : isInJson ? `"${mask}"` : mask;
      });
  });
  const { secret, email, phone } = masks;
  return { data: masked as Data, masked: { secrets: secret.size + used.size, emails: email.size, phones: phone.size } };
}

/** How many different values of each kind. */
export interface Masked {
  secrets: number;
  emails: number;
  phones: number;
}

/** A word that stands where a secret would, and that has other work to do. */
const NO_SECRET = /^(|password|secrets?|string|number|object|content|messages?|assistant|system|required|redacted)$/i;

/** Keys are text too, and a phone number may be a number. */
function mapLeaves(data: unknown, change: (text: string, name: string) => string, name = ""): unknown {
  if (typeof data === "string") return change(data, name);
  if (typeof data === "number") {
    const text = change(String(data), name);
    return text === String(data) ? data : text;
  }
  if (Array.isArray(data)) return data.map((item) => mapLeaves(item, change, name));
  if (!isContainer(data)) return data;
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [change(key, ""), mapLeaves(value, change, key)]),
  );
}

/** Those that people write into sentences and paste with their code, which `maskText` leaves alone. */
function secretsIn(text: string): string[] {
  const found = [...text.matchAll(PRIVATE_KEY)].map(([key]) => key);
  // In JSON that is held as text, a line's first word follows the "n" of its "\n".
  if (text.includes("\\n")) maskText(text.replaceAll("\\n", "\n"), (secret) => found.push(secret));
  for (const [, value = ""] of text.matchAll(BEARER)) if (looksGenerated(value)) found.push(value);
  for (const [, name = "", sign = "", quoted, bare = ""] of text.matchAll(STATED)) {
    const value = quoted ?? bare.replace(/[.,;:)}\]?]+$/, "");
    const isPassword = /pass(word|wd|code|phrase)|pwd|(^|[\W_])(pin|cv[vc])\b/i.test(name);
    const isCode = /^[\w.]+[([]|^[a-z_]+(\.[a-z_]+)+$/i.test(value) || REFERENCE.test(value);
    const isOdd =
      /\d|.[!@#$%^&*]./.test(value) || (quoted !== undefined && !/\s/.test(value) && !/^[a-z]+$/.test(value));
    const isNamed = isSecret(name.replace(" ", "_"), value) && (/\d/.test(value) || looksGenerated(value));
    const isChosen = isPassword && isOdd && value.length >= (/pin|cv/i.test(name) ? 3 : 5);
    if (!isCode && (sign.trim() ? isChosen || isNamed : isNamed && looksGenerated(value))) found.push(value);
  }
  return found;
}

const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[^-]|-(?!----))*(?:-----END [A-Z ]*-----)?/g;
const BEARER = /\b(?:Bearer|Basic) +([\w.~+/=-]{12,})/g;
const NAME = "(?:key|token|secret|pass(?:word|wd|code|phrase)|pwd|pin|cv[vc])";
const STATED = new RegExp(
  [
    String.raw`\b((?:(?:api|access|secret|auth) )?[\w-]{0,40}?${NAME})\b\\?["']?( *[:=] *| +(?:is|was|to):? +| )`,
    // A bare value ends where the next is named, so that a line of them is read once.
    String.raw`(?=\\?["'\x60]([^"'\x60\\\n]{3,200})|([^\s"'\x60\\&]{3,}?)(?=[\s"'\x60\\&]|$|\b[\w-]{0,40}${NAME}[:=].))`,
  ].join(""),
  "gi",
);

/** Not an image such as `logo@2x.png`, and not the `n` of an escaped line break before it. */
const EMAIL =
  /(?:(?<=\\[nrt])|(?<![\w\p{sc=Latin}%+\\-]))[\w\p{sc=Latin}][\w\p{sc=Latin}%+.'-]{0,63}(?:@|%40)(?:[\p{L}\d-]{1,63}\.){1,8}(?!(?:png|jpe?g|svg|gif|webp)\b)[a-z]{2,24}(?![a-z])/giu;

/** Digits with the marks that phone and card numbers have between them, which are no part of a longer word or id. */
const NUMBER = (() => {
  const start = /(?:(?<=\\[nrt])|(?<![\w+$€£¥#]|\w[-./]|\d[,:]))/.source;
  const end = /(?![^\Wx]|x\D|[-/]\w|[.,:]\d|%)/.source;
  // This form says where it starts and ends, even among other numbers.
  const american = /(?:\(\d{3}\) ?|\d{3}[-.])\d{3}[-.]\d{4}(?!\d)/.source;
  const group = /(?:\(\+?\d{1,5}\)|\d)/.source;
  const any = `\\+?${group}(?:(?: ?[-–] ?|[ \u00A0](?!${american})|[./])?${group}){4,18}`;
  return new RegExp(`${start}(?:(?:(?:\\+\\d{1,3}|1|001)[-. ]?)?${american}|${any})${end}`, "g");
})();

/** With or without its country's code, a phone number ends the same. */
const digitsOf = (number: string, kind: string) => number.replace(/\D/g, "").slice(kind === "phone" ? -9 : 0);

function kindOf(number: string, before: string, after: string): "phone" | "secret" | undefined {
  const digits = number.replace(/\D/g, "");
  // The nearer of the words that say what a number is.
  const { noun, verb, id } = [...before.matchAll(CUE)].at(-1)?.groups ?? {};
  if (/^\d{3}-\d\d-\d{4}$/.test(number) && /ssn|social/i.test(before)) return "secret";
  if (CARD.test(number) && isLuhn(digits) && (/card|visa|amex/i.test(before) || (!id && /\D/.test(number))))
    return "secret";
  if (digits.length < 7 || digits.length > 15 || NO_PHONE.test(number)) return undefined;
  if (INTERNATIONAL.test(number) && (digits.length >= 8 || number.includes(" "))) return "phone";
  if (id) return undefined;
  if (noun || verb || PHONE_AFTER.test(after)) return "phone";
  const isNational = NATIONAL.test(number) && digits.length >= 9 && digits.length <= 12;
  return AMERICAN.test(number) || isNational ? "phone" : undefined;
}

const CUE = new RegExp(
  [
    /(?<noun>phone|t[eé]l[eé](?:f|ph)|телефон|电话|手机|電話|전화|(?<![a-z])(?:t[eé]l|mobile?|m[oó]vil|cell?(?:ular)?|handy|fax|whatsapp|sms|hotline|my (?:new )?number)(?![a-z]))(?=[^\n]{0,30}$)/,
    // A verb counts only where it leads straight to the number.
    /(?<![a-z])(?<verb>call(?:back)?|dial|ring|reach(?:ed|able)?|contact|text)(?=(?:[\W\d]|\b(?:me|us|him|her|them|back|at|on|or|is|number)\b){1,30}$)/,
    /(?<![a-z])(?<id>order|invoice|ref(?:erence)?|tracking|ticket|account|serial|sku|isbn|imei|id|case|part|booking|reservation|confirmation|transaction|policy|file|iban|zip|amount|total|price)(?=\W{0,3}(?:(?:number|no|id|code|is|was)\W{1,3}){0,2}$)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);
const PHONE_AFTER = /^\W{0,3}(?:is my (?:\w+ )?(?:phone|number|mobile|cell)|mobile|cell|office|fax)\b/i;
const CARD = /^(?:[2-6]\d{3}([ -]?)\d{4}\1\d{4}\1\d{4}|3\d{3}([ -]?)\d{6}\2\d{5})$/;
/** A date, a decimal, an IP address, a range of years. */
const NO_PHONE =
  /^(?:(?:19|20)\d\d([-./])\d\d?\1\d\d?\b|\d\d?([-./])\d\d?\2(?:19|20)\d\d\b|\+?\d+\.\d+$|(?:[12]?\d?\d\.){3}[12]?\d?\d$|(?:19|20)\d\d ?[-–/] ?(?:19|20)\d\d$)/;
const INTERNATIONAL = /^(?:\(?\+\(?[1-9]|00[1-9]\d{0,2}[ .-](?=.{8}))/;
const AMERICAN = /^(?:1[-. ]?)?(?:\(\d{3}\) ?-?\d{3}[-. ]?\d{4}|[2-9]\d\d[-. ]\d{3}[-. ]\d{4})$/;
/** An area code in brackets or with the 0 that most countries dial first, and then groups; or a British mobile. */
const NATIONAL = /^(?:(?:\(\d{2,5}\) ?|0[1-9]\d{0,3}[-. /])\d+(?:[-. ]\d{2,})*|07\d{9})$/;

const isLuhn = (digits: string) =>
  [...digits].reverse().reduce((sum, digit, at) => sum + Number(at % 2 ? "0246813579"[Number(digit)] : digit), 0) %
    10 ===
  0;
