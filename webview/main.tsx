import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/summary.css";
import "./styles/cases.css";
import "./styles/timeline.css";
import "./styles/breakdown.css";
import "./styles/charts.css";
import "./styles/panel.css";
import { render } from "preact";
import { PanelApp } from "./hosts/panel-app.js";
import { ReportApp } from "./hosts/report-app.js";

// The shared code pauses its long loops with Node's setImmediate. A timer would crawl in a background tab.
Object.assign(globalThis, {
  setImmediate(resume: () => void) {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resume();
    port2.postMessage(null);
  },
});

const root = document.getElementById("app") as HTMLElement;
const report = document.getElementById("report")?.textContent;
root.replaceChildren();
render(report ? <ReportApp data={JSON.parse(report)} /> : <PanelApp />, root);
