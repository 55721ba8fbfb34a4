import { TableSortByFieldStateBuilder } from "@grafana/grafana-foundation-sdk/common";
import { costPanels } from "./costs.js";
import { CORE_HOURS, bars, byKind, cells, dashboard, firingTable, fixedColor, lines, link, row, runs, stat, table }
  from "./panels.js";
import { firing, inHours, orZero, perBar, perRun, series, started, total } from "./queries.js";
import { streamPanels } from "./streams.js";

const findings = series("findings_total", 'severity!="info"');
const lost = series("lost_seconds_total");
const spilled = series("spill_bytes_total", 'medium="disk"');
const listed = series("last_good_poll_timestamp_seconds"); // 0 until the first listing
const jobsFiring = (severity) => orZero(`count(${firing("app_name", `severity="${severity}"`)})`);

const toJob = (name) => link("Open this job", "/d/sparkwatch-job?${datasource:queryparam}&${job:queryparam}" +
  `&\${instance:queryparam}&var-app_name=\${${name}:percentencode}`);
const cellToJob = [{ id: "links", value: [toJob("__value.raw").build()] }];
const seriesToJob = [toJob("__field.labels.app_name")];

// The ten jobs with the highest figure.
const ranking = (title, description, unit, expression, heading) =>
  table(title, description, unit, `topk(10, ${expression})`, { app_name: "Spark job", Value: heading })
    .noValue("None").sortBy([new TableSortByFieldStateBuilder().displayName(heading).desc(true)])
    .overrideByName("Spark job", cellToJob)
    .overrideByName(heading, [cells("gauge", { mode: "basic" }), fixedColor("orange"), { id: "min", value: 0 }]);

export const fleet = dashboard("Fleet", "sparkwatch-fleet", { from: "now-24h", steps: 1000 })
  .description("What is firing now, and which Spark jobs cost the most, lose the most time, fail or fall behind.")
  .withPanel(stat("Critical now", "Jobs with a critical alert.", "none", jobsFiring("critical"), { alarm: "red" }))
  .withPanel(stat("Warning now", "Jobs with a warning alert.", "none", jobsFiring("warning"), { alarm: "orange" }))
  .withPanel(stat("Time lost", "Wall-clock time that fixes would have saved in this range. An estimate.", "s",
    orZero(total(lost))))
  .withPanel(stat("Findings", "Warning and critical findings in this range.", "none", orZero(total(findings))))
  .withPanel(stat("Spilled to disk", "In this range.", "bytes", orZero(total(spilled))))
  .withPanel(stat("Running applications", "Logs that are being followed.", "none",
    `sum(${series("logs", 'state="live"')})`))

  .withPanel(firingTable(firing("severity, app_name, kind, cause"), { app_name: "Spark job" })
    .overrideByName("Spark job", cellToJob))
  .withPanel(ranking("Jobs that lose the most time", "Wall-clock time that fixes would have saved in this range.", "s",
    total(lost, "app_name"), "Time lost"))

  .withPanel(byKind(bars("Findings by kind", "Warning and critical findings.", "none", perBar(findings, "kind"),
    "{{kind}}")).decimals(0))
  .withPanel(bars("Spill by job", "Bytes spilled to disk.", "bytes", perBar(spilled, "app_name"), "{{app_name}}")
    .dataLinks(seriesToJob))
  .withPanel(runs("Most skewed runs", "The largest task's data over the median's, for the five worst jobs at each time.",
    `topk(5, ${perRun("task_bytes_skew_ratio")} >= 3)`).maxDataPoints(300).drawStyle("points")
    .noValue("None").dataLinks(seriesToJob))

  .withRow(row("Cost, duration and failures"));
for (const panel of costPanels()) fleet.withPanel(panel);
fleet
  .withPanel(ranking("Jobs that hold the most", "Allocated core time in this range.", CORE_HOURS,
    inHours(total(series("core_seconds_total"), "app_name")), "Held"))
  .withPanel(ranking("Jobs with the most to recover", "Core time that fixes would have freed in this range.", CORE_HOURS,
    inHours(total(series("lost_core_seconds_total"), "app_name")), "Recoverable"))
  .withPanel(ranking("Longest jobs", "Each job's longest completed run that was seen in this range.", "s",
    `max by (app_name) (max_over_time(${series("run_duration_seconds", 'app_name!="other"')}[$__range]))`, "Duration"))
  .withPanel(ranking("Jobs that fail the most", "Failed runs in this range.", "none",
    total(series("runs_total", 'status="failed"'), "app_name"), "Failed runs"))

  .withRow(row("Streams"));
for (const panel of streamPanels()) fleet.withPanel(panel.dataLinks(seriesToJob));

fleet.withRow(row("sparkwatch's own health"))
  .withPanel(stat("Daemons up", "One for each shard.", "none", `count(${started})`).noValue("0"))
  .withPanel(stat("Oldest listing", "The longest time since a directory was last listed.", "s",
    `time() - min(${listed} > 0 or ${listed} + on (job, instance) group_left ${started})`, { alarm: "red", from: 600 }))
  .withPanel(stat("Unreadable logs", "The daemon's log names the cause, which is most often the files' group.", "none",
    `sum(${series("logs", 'state="unreadable"')})`, { alarm: "orange" }))
  .withPanel(stat("Alerts waiting", "Alerts that an Alertmanager has not accepted yet.", "none",
    orZero(`sum(${series("alerts_waiting")})`), { alarm: "orange" }))
  .withPanel(stat("Broken states", "Daemons whose state is damaged, too new or cannot be written.", "none",
    `sum(1 - ${series("state_healthy")})`, { alarm: "red" }))
  .withPanel(stat("Skipped lines", "Log lines in this range that could not be used.", "none",
    orZero(total(series("skipped_lines_total")))))
  .withPanel(lines("Reading", "After decompression.", "binBps",
    `sum by (instance) (rate(${series("read_bytes_total")}[$__rate_interval]))`, "{{instance}}"))
  .withPanel(lines("Behind", "Stored bytes of logs that are not read yet.", "bytes",
    `sum by (instance) (${series("behind_bytes")})`, "{{instance}}"))
  .withPanel(lines("Source errors", "Failures to list a directory or to read a log, for each minute.", "none",
    `60 * sum by (directory) (rate(${series("source_errors_total")}[$__rate_interval]))`, "{{directory}}"));
