// Rewrites dashboards/*.json: npm install && npm run build
import { writeFileSync } from "node:fs";
import { VariableRefresh } from "@grafana/grafana-foundation-sdk/dashboard";
import { fleet } from "./fleet.js";
import { job } from "./job.js";

// The SDK's defaults tuck links away in a menu, give every variable an interval's members, and give tables a `footer`
// that Grafana's schema has dropped.
function withoutStrayDefaults(key, value) {
  const isStray = value === "inControlsMenu" || key === "footer" || (key.startsWith("auto") && this.type !== "interval");
  return isStray ? undefined : value;
}

for (const builder of [fleet, job]) {
  const dashboard = builder.build();
  dashboard.panels.forEach((panel, index) => (panel.id = index + 1));
  dashboard.templating.list.find(({ name }) => name === "step").refresh = VariableRefresh.OnTimeRangeChanged;
  const json = JSON.stringify(dashboard, withoutStrayDefaults, 1);
  writeFileSync(new URL(`dashboards/${dashboard.uid}.json`, import.meta.url), `${json}\n`);
}
