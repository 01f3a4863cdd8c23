// What makes a browser cheaper and steadier for tests. Benchmarks and pictures do without.
import which from "which";

/** Chromium without its own windows and menus, where that is installed, and with no emulated graphics card. */
export function leanBrowser(args: string[]) {
  const shell = which.sync("chromium-headless-shell", { nothrow: true });
  return {
    executablePath: shell ?? which.sync("chromium"),
    args: [...args, "--disable-gpu", "--disable-gpu-compositing", "--disable-software-rasterizer"],
  };
}

/** Runs in each page before the workbench does. */
export function leanWorkbench(): void {
  if (window !== window.top) return;
  // A spinner has the page drawn again many times a second.
  const still = new CSSStyleSheet();
  still.replaceSync(".codicon, .codicon::before, .progress-bit { animation: none !important }");
  document.adoptedStyleSheets = [still];

  // A notification goes after 10 s, and a fourth within 800 ms never shows, so a test would depend on its own pace.
  for (const limit of ["PURGE_TIMEOUT", "SPAM_PROTECTION"]) {
    Object.defineProperty(Function.prototype, limit, {
      set(given: object) {
        const value = Object.fromEntries(Object.keys(given).map((key) => [key, 600_000]));
        Object.defineProperty(this, limit, { value });
      },
    });
  }

  // The workbench takes each message from its server as a Blob, and reading one is a trip to the browser's own process.
  window.WebSocket = class extends WebSocket {
    constructor(...given: ConstructorParameters<typeof WebSocket>) {
      super(...given);
      this.binaryType = "arraybuffer";
    }
  };
  const read = FileReader.prototype.readAsArrayBuffer;
  FileReader.prototype.readAsArrayBuffer = function (result: Blob) {
    if (result instanceof Blob) return read.call(this, result);
    queueMicrotask(() => this.onload?.({ target: { result } } as never));
  };
}
