/** The keys and header values in use, and the means to keep them out of anything stored or shown. */
export class Secrets {
  private readonly values = new Set<string>();
  private pattern: RegExp | undefined;

  add(value: string): void {
    if (PLACEHOLDER.test(value) || this.values.has(value)) return;
    this.values.add(value);
    this.pattern = undefined;
  }

  occurIn(data: unknown): boolean {
    return this.values.size > 0 && JSON.stringify(data).search(this.anySecret()) >= 0;
  }

  /** A copy of the data with every secret in its text masked. */
  redact<Data>(data: Data): Data {
    if (this.values.size === 0) return data;
    if (typeof data === "string") return data.replace(this.anySecret(), MASK) as Data;
    if (Array.isArray(data)) return data.map((item) => this.redact(item)) as Data;
    if (typeof data !== "object" || data === null) return data;
    const entries = Object.keys(data).map((key) => [this.redact(key), this.redact(data[key as keyof Data])]);
    return Object.fromEntries(entries);
  }

  /** For text that is still arriving: an end that may be the start of a secret is held back. */
  redactSoFar(text: string): string {
    const masked = this.redact(text);
    let held = 0;
    for (const form of this.forms()) {
      for (let length = form.length - 1; length > held; length--) {
        if (masked.endsWith(form.slice(0, length))) held = length;
      }
    }
    return masked.slice(0, masked.length - held);
  }

  private forms(): string[] {
    return [...this.values].flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(secret),
    ]);
  }

  private anySecret(): RegExp {
    if (this.pattern) return this.pattern;
    const longestFirst = [...new Set(this.forms())].sort((a, b) => b.length - a.length);
    const literal = (text: string) => text.replace(/[^\w]/g, "\\$&");
    // A message may have clipped its text in the middle of a secret.
    const clipped = [...this.values].map((secret) => `${literal(secret.slice(0, 8))}[^\\s…]{0,${secret.length}}(?=…)`);
    this.pattern = new RegExp([...longestFirst.map(literal), ...clipped].join("|"), "g");
    return this.pattern;
  }
}

export const MASK = "[redacted]";

/**
 * Whether a value that is written under this name, as a flag, a header or a field, is a secret. It then does not count
 * toward its target's identity, so a setting must never be taken for one: the vaguer the name, the more the value must show.
 */
export function isSecret(name: string, value: string): boolean {
  const kind = kindOfName(name);
  if (!kind || PLACEHOLDER.test(value) || REFERENCE.test(value) || SETTING.test(value)) return false;
  if (kind === "vague") return !/\s|:\/\//.test(value) && (looksGenerated(value) || /secret.*\d/i.test(value));
  if (PATH.test(value) && !looksGenerated(value)) return false;
  return kind === "certain" || !PLAIN_WORD.test(value);
}

/** Whether a variable holds a secret. That only masks it where it is echoed, so a little less doubt is enough. */
export function isSecretVariable(name: string, value: string): boolean {
  // A plain word, such as a development database's "postgres", is likelier to be in a reply by chance.
  if (PLAIN_WORD.test(value) || name === "PWD") return false;
  if (isSecret(name, value)) return true;
  return /_KEY$/i.test(name) && namesSecret(name) && /\d{3}|secret/i.test(value) && !SETTING.test(value);
}

/** For where the value is not at hand, or must not be looked at. */
export function namesSecret(name: string): boolean {
  return /(API_?KEY|(^|_)KEY|TOKEN|SECRET|PASSWORD)$/i.test(name) && kindOfName(name) !== undefined;
}

/** A URL with every field hidden that may be a key, whatever its value. Stored runs of an endpoint go by this. */
export function maskUrlFields(url: string): string {
  const field = /(\/\/[^/:@]*:|[?&][^=&]*(?:key|token|secret|password|sig|code)[^=&]*=)([^@&/]+(?=@)|(?<==)[^&#]+)/gi;
  return url.replace(field, (whole, before, value) => (/^(\$\{|\{\{)/.test(value) ? whole : `${before}***`));
}

/** Whether it has a part that no person would write as a word or a number. */
export function looksGenerated(value: string): boolean {
  const parts = value.split(/[^a-z\d]+/i).filter((part) => !WORD.test(part));
  return parts.length >= 3 || parts.some((part) => part.length >= 8);
}

/** A variable or a template that stands for the secret, or the mask that replaced it. */
export const REFERENCE = /\$\{|\{\{|^\$\(|^\$[A-Z_][A-Z\d_]*$|^%\w+%$|^\*+$|\[redacted\]/;

/** A value such as `none` or `ollama` protects nothing, and masking it would garble ordinary words. */
const PLACEHOLDER = /^(.{0,4}|[a-z\d]{5,6})$/is;
const PLAIN_WORD = /^[a-z]{1,10}$/;
const WORD = /^(?:(?:[a-z]{1,15}|[A-Z]{1,15})?(?:[A-Z][a-z]{2,15})*(?:Id|ID)?\d{0,4}|\d{1,11})$/;
/** A fraction, a tokenizer's special token, or a file's name. */
const SETTING =
  /^\d*\.\d+$|^<.*>$|^\[\/?[A-Z_]+\]$|\.(pem|key|crt|p12|jsonl?|ya?ml|toml|txt|csv|env|py|[cm]?[jt]s|sh|rb)$/;
const PATH = /^(\.{0,2}|~|[a-z]:)[/\\]/i;

function kindOfName(name: string): "certain" | "likely" | "vague" | undefined {
  if (!/key|token|secret|pass|pwd|pat|auth|credential/i.test(name)) return undefined;
  const words = `_${name.replace(/([a-z])([A-Z])/g, "$1_$2")}`
    .toLowerCase()
    .replace(/[^a-z]+/g, "_")
    .replace(/(_(prod|production|staging|dev|test|old|new|v))*_?$/, "");
  if (NOT_SECRET.test(words)) return undefined;
  return CERTAIN.test(words) ? "certain" : LIKELY.test(words) ? "likely" : VAGUE.test(words) ? "vague" : undefined;
}

const CERTAIN = /(password|passwd|passphrase|api_?key|_authorization|(api|auth|access|bearer|refresh)_?token)$/;
const LIKELY =
  /(token|secret|_pass|_pwd|_pat|_credentials?|(secret|private|access|auth|master|signing|encryption|subscription)_?key)$/;
const VAGUE = /_(keys?|api_?keys?|token|secrets?|password|auth)(_|$)/;
/** The keys of data, the tokens of a tokenizer, a switch, and what only says where a secret is or what it is called. */
const NOT_SECRET = new RegExp(
  [
    /_(partition|sort|range|row|foreign|cache|routing|idempotency|object|s|public|publishable)_key$/,
    /_(eos|bos|pad|unk|sep|cls|mask|stop|start|end|special|page|continuation)_token$/,
    /^_(no|use|ask|skip)_/,
    /_(id|name|file|path|dir|sock|url|uri|host|endpoint|model|deployment|type|mode|version|header|env|envar|var)$/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
