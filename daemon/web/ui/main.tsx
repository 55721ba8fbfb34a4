/*! Bundled with Preact, dagre, graphlib and lodash, each under the MIT License. */
import { h, render } from "preact";
import { App } from "./app";
import { daemon } from "./data/daemon";
import { Report, reportSource } from "./data/report";
import { link } from "./route";
import "./style/index.css";

const embedded = document.getElementById("report")?.textContent;
const report: Report | undefined = embedded ? JSON.parse(embedded) : undefined;

if (!location.hash) {
  // `analyze` of one application opens on it, and a report of none says why.
  const [application, another] = Object.keys(report?.applications ?? {});
  const front = link(report && !application ? "findings" : "fleet");
  location.replace(application && !another && !report?.has_history ? link("application", { application }) : front);
}
render(<App source={report ? reportSource(report) : daemon} />, document.body);
