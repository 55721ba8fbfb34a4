// The few kinds of panel that both dashboards are made of.
import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboards from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder } from "@grafana/grafana-foundation-sdk/prometheus";
import * as stats from "@grafana/grafana-foundation-sdk/stat";
import * as tables from "@grafana/grafana-foundation-sdk/table";
import * as charts from "@grafana/grafana-foundation-sdk/timeseries";
import { started } from "./queries.js";

const datasource = { type: "prometheus", uid: "${datasource}" };

export const TIMES = "suffix:×";
export const CORE_HOURS = "suffix: core-h";
export const row = (title) => new dashboards.RowBuilder(title);
export const link = (title, url) => new dashboards.DashboardLinkBuilder(title).url(url);
export const fixedColor = (color) => ({ id: "color", value: { mode: "fixed", fixedColor: color } });
export const cells = (type, options) => ({ id: "custom.cellOptions", value: { type, ...options } });

export const labelVariable = (name, label, selector) =>
  new dashboards.QueryVariableBuilder(name).label(label).datasource(datasource)
    .query(`label_values(${selector}, ${name})`)
    .refresh(dashboards.VariableRefresh.OnTimeRangeChanged).sort(dashboards.VariableSort.AlphabeticalAsc);

const anyOf = (variable) => variable.multi(true).includeAll(true).allValue(".+").current({ text: "All", value: "$__all" });

// A query costs `steps` times its series.
export const dashboard = (title, uid, { from, steps }) =>
  new dashboards.DashboardBuilder(`sparkwatch / ${title}`).uid(uid).tags(["sparkwatch"]).readonly()
    .time({ from, to: "now" }).refresh("1m").tooltip(dashboards.DashboardCursorSync.Crosshair)
    .link(new dashboards.DashboardLinkBuilder("sparkwatch").type("dashboards").tags(["sparkwatch"]).includeVars(true))
    .withVariable(new dashboards.DatasourceVariableBuilder("datasource").label("Data source").type("prometheus"))
    .withVariable(anyOf(labelVariable("job", "Job", "sparkwatch_build_info")))
    .withVariable(anyOf(labelVariable("instance", "Instance", 'sparkwatch_build_info{job=~"$job"}')))
    .withVariable(new dashboards.IntervalVariableBuilder("step").hide(dashboards.VariableHide.HideVariable)
      .values("1m").auto(true).stepCount(steps).minInterval("1m")
      .current({ text: "auto", value: "$__auto_interval_step" }))
    .annotation(new dashboards.AnnotationQueryBuilder().name("Daemon starts").datasource(datasource).enable(true)
      .iconColor("text").expr(`${started} * 1000`).useValueForTime(true).titleFormat("{{instance}} started")
      .textFormat("A first start counts the logs that the directory already holds."));

const query = (expression) => new DataqueryBuilder().refId("A").datasource(datasource).expr(expression);

const panel = (builder, title, description, unit) =>
  builder.title(title).description(description).unit(unit).datasource(datasource);

// `alarm` is its colour from `from` upwards. Without one it is plain text.
export function stat(title, description, unit, expression, { alarm, from = 1, legend = title } = {}) {
  const steps = alarm ? [{ color: "green", value: null }, { color: alarm, value: from }] : [{ color: "text", value: null }];
  return panel(new stats.PanelBuilder(), title, description, unit).span(4).height(4)
    .withTarget(query(expression).instant().legendFormat(legend))
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["lastNotNull"])).graphMode("none")
    .thresholds(new dashboards.ThresholdsConfigBuilder().mode("absolute").steps(steps));
}

// `columns` gives each label's heading, in order. `Value` is shown only if it is among them.
export function table(title, description, unit, expression, columns) {
  const order = Object.fromEntries(Object.keys(columns).map((name, index) => [name, index]));
  const options = { renameByName: columns, indexByName: order, excludeByName: { Time: true, Value: !columns.Value } };
  return panel(new tables.PanelBuilder(), title, description, unit).span(12).height(9)
    .withTarget(query(expression).instant().format("table")).withTransformation({ id: "organize", options });
}

export function firingTable(expression, columns) {
  const colors = { critical: { color: "red" }, warning: { color: "orange" }, info: { color: "blue" } };
  return table("Firing now", "Problems whose alert is being held.", "none", expression,
    { severity: "Severity", ...columns, kind: "Kind", cause: "Cause" })
    .noValue("None").sortBy([new common.TableSortByFieldStateBuilder().displayName("Severity")])
    .overrideByName("Severity", [cells("color-text"), { id: "mappings", value: [{ type: "value", options: colors }] }]);
}

export const lines = (title, description, unit, expression, legend) =>
  panel(new charts.PanelBuilder(), title, description, unit).span(8).height(8).min(0).interval("1m")
    .withTarget(query(expression).range().legendFormat(legend))
    .legend(new common.VizLegendOptionsBuilder().showLegend(true).displayMode("list").placement("bottom"))
    .tooltip(new common.VizTooltipOptionsBuilder().mode("multi").sort("desc"));

export const bars = (...chart) =>
  lines(...chart).maxDataPoints(120).drawStyle("bars").barAlignment(-1).fillOpacity(80).showPoints("never")
    .stacking(new common.StackingConfigBuilder().mode("normal")).noValue("None");

export const runs = (title, description, expression) =>
  lines(title, description, TIMES, expression, "{{app_name}}").maxDataPoints(1000).showPoints("always").pointSize(7)
    .spanNulls(true).noValue("No runs");

export const colored = (chart, colors) =>
  Object.entries(colors).reduce((result, [name, color]) => result.overrideByName(name, [fixedColor(color)]), chart);

// One colour for each of the commonest kinds, wherever it appears.
export const byKind = (chart) => colored(chart, { skew: "purple", straggler: "yellow", spill: "blue", fanout: "orange" });
