import { costPanels } from "./costs.js";
import { TIMES, bars, byKind, dashboard, firingTable, labelVariable, link, row, runs, stat } from "./panels.js";
import { durations, firing, latestRun, orZero, perBar, perRun, series, total } from "./queries.js";
import { streamPanels } from "./streams.js";

const THIS_JOB = 'app_name="$app_name"';
const own = (name, ...matchers) => series(name, THIS_JOB, ...matchers);

const ratios = [
  ["Data skew", "task_bytes_skew_ratio", "The largest task's data over the median's, in the worst stage."],
  ["Time skew", "task_time_skew_ratio", "The slowest task's time over the median's, in the worst stage."],
  ["Fan-out", "fanout_ratio", "Rows out over rows in, for the worst operator."],
];
const operatorFigures = [
  ["Time", "operator_seconds_total", "s", "Task time that operators report as their own. Not all of them do."],
  ["Rows", "operator_output_rows_total", "short", "Rows put out."],
  ["Spill", "operator_spill_bytes_total", "bytes", "What was spilled, by its size in memory."],
];

// The job's shard has its pages. After a move, the old shard still has the earlier runs'.
const pages = `group by (url) (last_over_time(${series("page_info")}[$__range]) and on (job, instance) ` +
  `last_over_time(${own("last_run_timestamp_seconds")}[$__range]))`;
const toPage = link("Open the findings", "${__field.labels.url:raw}/#/findings?app_name=${app_name:percentencode}");

export const job = dashboard("Job", "sparkwatch-job", { from: "now-7d", steps: 10000 })
  .description("One Spark job, from run to run.")
  .withVariable(labelVariable("app_name", "Spark job", series("spill_bytes_total")))
  .withPanel(stat("Latest run", "When it last ended a query.", "dateTimeFromNow",
    `1000 * ${latestRun("last_run_timestamp_seconds", THIS_JOB)}`))
  .withPanel(stat("Time lost", "Wall-clock time that fixes would have saved in this range. An estimate.", "s",
    orZero(total(own("lost_seconds_total")))))
  .withPanel(stat("Spilled to disk", "In this range.", "bytes", orZero(total(own("spill_bytes_total", 'medium="disk"')))));
for (const [title, name, description] of ratios) {
  job.withPanel(stat(`${title}, latest run`, description, TIMES, latestRun(name, THIS_JOB)).decimals(1));
}

job.withPanel(firingTable(firing("severity, kind, cause", THIS_JOB), {}).height(5))
  .withPanel(stat("Causes, fixes and plans", "Opens this job's findings in sparkwatch. It needs --external-url.", "none",
    pages, { legend: "{{url}}" })
    .span(12).height(5).textMode("name").orientation("horizontal").dataLinks([toPage.targetBlank(true)]))
  .withRow(row("Cost and failures"));
for (const panel of costPanels(THIS_JOB)) job.withPanel(panel);

job.withRow(row("From run to run"))
  .withPanel(runs("Duration", "Of each run that completed.", durations(THIS_JOB)).unit("s").span(24));
for (const [title, name, description] of ratios) job.withPanel(runs(title, description, perRun(name, THIS_JOB)));

job.withPanel(byKind(bars("Findings", "Of every severity.", "none", perBar(own("findings_total"), "kind"), "{{kind}}"))
  .decimals(0))
  .withPanel(byKind(bars("Time lost by kind", "Wall-clock time that fixes would have saved.", "s",
    perBar(own("lost_seconds_total"), "kind"), "{{kind}}")))
  .withPanel(bars("Spill", "Bytes spilled to disk.", "bytes", perBar(own("spill_bytes_total", 'medium="disk"'), "medium"),
    "{{medium}}"))
  .withRow(row("Operators"));
for (const [title, name, unit, description] of operatorFigures) {
  job.withPanel(bars(`${title} by operator`, description, unit, perBar(own(name), "operator"), "{{operator}}"));
}

job.withRow(row("Streams"));
for (const panel of streamPanels(THIS_JOB)) job.withPanel(panel);
