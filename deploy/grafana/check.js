// Checks dashboards/*.json against Grafana's published schema, which exists only as TypeScript types: npm run check
import { spawnSync } from "node:child_process";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";

const panelTypes = (folder, name) =>
  `import type * as ${folder} from "@grafana/schema/dist/esm/raw/composable/${folder}/panelcfg/x/${name}PanelCfg_types.gen";`;

const lines = [
  'import type { AnnotationQuery, Dashboard, VariableModel } from "@grafana/schema";',
  panelTypes("stat", "Stat"), panelTypes("table", "Table"), panelTypes("timeseries", "TimeSeries"),
  // The schema leaves these members to the kind of variable, and to the data source.
  "type Variable = VariableModel & { auto?: boolean; auto_count?: number; auto_min?: string };",
  "type Annotation = AnnotationQuery & { expr: string; useValueForTime: boolean; titleFormat: string; textFormat: string };",
  'type Whole = Omit<Dashboard, "templating" | "annotations"> & { templating: { list: Variable[] }; annotations: { list: Annotation[] } };',
  // JSON spells an enum's member as its value.
  "type Json<T> = T extends string ? `${T}` : T extends number ? number : T extends object ? { [K in keyof T]: Json<T[K]> } : T;",
];
const check = (value, type) => lines.push(`(${JSON.stringify(value, null, 1)}) satisfies Json<${type}>;`);

for (const name of readdirSync("dashboards").filter((each) => each.endsWith(".json"))) {
  const dashboard = JSON.parse(readFileSync(`dashboards/${name}`, "utf8"));
  check(dashboard, "Whole");
  for (const { type, options, fieldConfig } of dashboard.panels.filter((panel) => panel.type !== "row")) {
    check(options, `Partial<${type}.Options>`);
    if (fieldConfig.defaults.custom) check(fieldConfig.defaults.custom, `Partial<${type}.FieldConfig>`);
  }
}

const file = "node_modules/dashboards.ts";
writeFileSync(file, lines.join("\n"));
const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "preserve"];
process.exitCode = spawnSync("tsc", [...flags, file], { stdio: "inherit" }).status ?? 1;
