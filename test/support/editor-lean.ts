// What makes a browser cheaper for tests, and changes nothing that they can see. Benchmarks and pictures do without.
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
