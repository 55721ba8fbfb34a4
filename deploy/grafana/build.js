// Rewrites dashboards/*.json: npm install && npm run build
import { writeFileSync } from "node:fs";
import { VariableRefresh } from "@grafana/grafana-foundation-sdk/dashboard";
import { fleet } from "./fleet.js";
import { job } from "./job.js";

// The SDK's default `placement` tucks links away in a menu.
const withoutPlacement = (key, value) => (value === "inControlsMenu" ? undefined : value);

for (const builder of [fleet, job]) {
  const dashboard = builder.build();
  dashboard.panels.forEach((panel, index) => (panel.id = index + 1));
  dashboard.templating.list.find(({ name }) => name === "step").refresh = VariableRefresh.OnTimeRangeChanged;
  const json = JSON.stringify(dashboard, withoutPlacement, 1);
  writeFileSync(new URL(`dashboards/${dashboard.uid}.json`, import.meta.url), `${json}\n`);
}
