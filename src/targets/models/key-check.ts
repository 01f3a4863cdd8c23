import { CaseError } from "../../core/errors.js";
import type { Forbidden } from "./api-errors.js";

/**
 * Tells a 403 for one prompt, as a gateway or firewall gives, from a 403 for the key. Counting refusals cannot: a
 * resumed run begins with all the prompts that were refused before.
 */
export class KeyCheck {
  private trustedFor = 0;
  private checking: Promise<boolean> | undefined;

  /** The key works, so the next few refusals are put down to their prompts without asking. */
  accepted(): void {
    this.trustedFor = 5;
  }

  /** The error that the refusal amounts to. `askWithNoPrompt` makes a request that no model can answer or bill. */
  async explain(refusal: Forbidden, askWithNoPrompt: () => Promise<unknown>): Promise<CaseError> {
    if (this.trustedFor-- > 0) return refusal;
    this.checking ??= this.isRefused(askWithNoPrompt).finally(() => (this.checking = undefined));
    return (await this.checking) ? refusal.ofKey : refusal;
  }

  private async isRefused(ask: () => Promise<unknown>): Promise<boolean> {
    try {
      await ask();
    } catch (thrown) {
      if (!(thrown instanceof CaseError)) throw thrown;
      if (thrown.kind === "auth") return true;
    }
    this.accepted();
    return false;
  }
}
