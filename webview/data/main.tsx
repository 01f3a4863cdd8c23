import "../styles/theme.css";
import "../styles/controls.css";
import "../styles/data.css";
import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { DataPreview, FromDataPage } from "../../src/report/data-messages.js";
import { DataPage } from "./data-page.js";

declare function acquireVsCodeApi(): { postMessage(message: FromDataPage): void };

const editor = acquireVsCodeApi();

/** The editor answers every message with a preview, so the page is busy while the counts differ. */
function App() {
  const [preview, setPreview] = useState<DataPreview>();
  const [waiting, setWaiting] = useState(0);
  const send = (message: FromDataPage) => {
    setWaiting((count) => count + 1);
    editor.postMessage(message);
  };
  useEffect(() => {
    window.addEventListener("message", ({ data }: MessageEvent<DataPreview>) => {
      setPreview(data);
      setWaiting((count) => Math.max(0, count - 1));
    });
    send({ type: "ready" });
  }, []);
  return preview ? <DataPage preview={preview} busy={waiting > 0} send={send} /> : null;
}

render(<App />, document.getElementById("app") as HTMLElement);
