/** The keys and header values in use, and the means to keep them out of anything stored or shown. */
export class Secrets {
  private readonly values = new Set<string>();
  private pattern: RegExp | undefined;

  add(value: string): void {
    if (PLACEHOLDER.test(value) || this.values.has(value)) return;
    this.values.add(value);
    const forms = [...this.values].flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(secret),
    ]);
    const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
    const literal = (text: string) => text.replace(/[^\w]/g, "\\$&");
    // A message may have clipped its text in the middle of a secret.
    const clipped = [...this.values].map((secret) => `${literal(secret.slice(0, 8))}[^\\s…]{0,${secret.length}}(?=…)`);
    this.pattern = new RegExp([...longestFirst.map(literal), ...clipped].join("|"), "g");
  }

  occurIn(data: unknown): boolean {
    return this.pattern !== undefined && JSON.stringify(data).search(this.pattern) >= 0;
  }

  /** A copy of the data with every secret in its text masked. */
  redact<Data>(data: Data): Data {
    if (!this.pattern) return data;
    if (typeof data === "string") return data.replace(this.pattern, "[redacted]") as Data;
    if (Array.isArray(data)) return data.map((item) => this.redact(item)) as Data;
    if (typeof data !== "object" || data === null) return data;
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, this.redact(value)])) as Data;
  }
}

/** A value such as `none` or `ollama` protects nothing, and masking it would garble ordinary words. */
const PLACEHOLDER = /^(.{0,4}|[a-z\d]{5,6})$/is;

/** A URL with its password and the keys in its query masked, and those values. */
export function secretsInUrl(url: string): { masked: string; values: string[] } {
  const values: string[] = [];
  const masked = url.replace(
    /(\/\/[^/:@]*:|[?&][^=&]*(?:key|token|secret|password|sig|code)[^=&]*=)([^@&/]+(?=@)|(?<==)[^&#]+)/gi,
    (whole, before, value) => {
      if (/^(\$\{|\{\{)/.test(value)) return whole;
      values.push(value);
      return `${before}***`;
    },
  );
  return { masked, values };
}

/** Whether a variable of this name holds a secret. */
export function namesSecret(name: string): boolean {
  return /(API_?KEY|(^|_)KEY|TOKEN|SECRET|PASSWORD)$/i.test(name);
}

/** Enough of a key to tell it from another. */
export function maskKey(key: string): string {
  return key.length >= 20 ? `${key.slice(0, 3)}…${key.slice(-4)}` : "********";
}
