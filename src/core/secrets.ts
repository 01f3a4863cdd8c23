/** The keys and header values in use, and the means to keep them out of anything stored or shown. */
export class Secrets {
  private readonly values = new Set<string>();
  private pattern: RegExp | undefined;

  add(value: string): void {
    if (value.length < SHORTEST || this.values.has(value)) return;
    this.values.add(value);
    const forms = [...this.values].flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(secret),
    ]);
    const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
    this.pattern = new RegExp(longestFirst.map((form) => form.replace(/[^\w]/g, "\\$&")).join("|"), "g");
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

/** Anything shorter is a placeholder such as `none` or `ollama`, and masking it would garble ordinary words. */
const SHORTEST = 7;

/** Whether a variable of this name holds a secret. */
export function namesSecret(name: string): boolean {
  return /(API_?KEY|ACCESS_KEY|_KEY|TOKEN|SECRET|PASSWORD)$/i.test(name);
}

/** Enough of a key to tell it from another. */
export function maskKey(key: string): string {
  return key.length >= 20 ? `${key.slice(0, 3)}…${key.slice(-4)}` : "********";
}
