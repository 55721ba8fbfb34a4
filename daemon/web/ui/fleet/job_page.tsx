import { h } from "preact";
import type { JobDetail, JobRun, TopFix } from "../data/fleet_types";
import type { Source } from "../data/source";
import { bytes, coreTime, count, counted, date, duration, percent, saving, UNKNOWN } from "../format";
import { SeverityBadge, StatusBadge } from "../parts/badges";
import { Figures } from "../parts/figures";
import { Prose } from "../parts/prose";
import { Remote } from "../parts/remote";
import { link, Route, setTitle } from "../route";
import { findingName, runId } from "../words";
import { RunChart, runLink } from "./run_chart";
import { figuresOf } from "./totals";

function CostliestProblem({ fix: { finding, app_name, run_count, lost_seconds, lost_core_seconds } }: { fix: TopFix }) {
  return (
    <section class={`card finding ${finding.severity}`}>
      <header>
        <SeverityBadge severity={finding.severity} />
        <h2>{findingName(finding)}</h2>
        <span class="cost">
          about <b>{saving(lost_seconds, lost_core_seconds)}</b> lost in {counted(run_count, "run")}
        </span>
      </header>
      <p class="summary"><Prose text={finding.summary} /></p>
      {finding.advice[0] && <p class="muted"><Prose text={finding.advice[0]} /></p>}
      <a href={link("findings", { app_name })}>See all of this job's findings</a>
    </section>
  );
}

function sizingNotes({ sizing, trend }: JobDetail): string[] {
  const notes = [];
  if (sizing) {
    const { run_count, cores, busy_share, enough_cores, executor_heap_bytes: heap, peak_heap_bytes: peak } = sizing;
    notes.push(`Its last ${counted(run_count, "run")} kept ${counted(cores, "core")} ${percent(busy_share)} busy.`);
    if (enough_cores && enough_cores < cores) {
      notes.push(`On ${count(enough_cores)} it would take ${percent(sizing.time_factor)} of the time, for ` +
        `${percent(sizing.core_time_factor)} of the core time.`);
    }
    if (heap && peak) notes.push(`Of ${bytes(heap)} of heap, the highest sample was ${bytes(peak)}.`);
  }
  if (trend) {
    notes.push(`In ${counted(trend.days, "day")} it has gone from ${duration(trend.before_seconds * 1000)} to ` +
      `${duration(trend.after_seconds * 1000)}.`);
  }
  return notes;
}

function runRow(run: JobRun) {
  const started = run.started_at ? date(run.started_at) : UNKNOWN;
  return (
    <tr key={run.key}>
      <td class="name">
        <div>
          {run.kept ? <a href={runLink(run)}>{started}</a> : <span title="Only its figures are kept">{started}</span>}
          <StatusBadge status={run.status} />
          {run.regressed && <span class="badge warning">regression</span>}
          {run.plan_changed && <span class="tag">plan changed</span>}
        </div>
        <small>{runId(run)}</small>
      </td>
      <td class="number">{duration(run.duration_ms)}</td>
      <td class="number optional">{coreTime(run.allocated_core_seconds)}</td>
      <td class="number optional">{run.lost_core_seconds ? coreTime(run.lost_core_seconds) : UNKNOWN}</td>
    </tr>
  );
}

function view(job: JobDetail) {
  const name = job.app_name || "Unnamed job";
  const labels = Object.entries(job.labels).filter(([, value]) => value).map((label) => label.join("="));
  const notes = sizingNotes(job);
  setTitle(name);
  return (
    <div class="page narrow">
      <header class="page-head">
        <div class="title">
          <p class="crumbs"><a href={link("fleet")}>Fleet</a><span>{labels.join(", ") || "Job"}</span></p>
          <h1><span title={name}>{name}</span></h1>
        </div>
        <Figures figures={figuresOf(job)} />
      </header>
      {job.runs.length > 1 && <RunChart job={job} />}
      {job.top_fix && <CostliestProblem fix={job.top_fix} />}
      {notes.length > 0 && <section class="card"><header><h2>Sizing</h2></header><p>{notes.join(" ")}</p></section>}
      <section class="card flush">
        <table class="list">
          <thead>
            <tr>
              <th>{job.runs.length < job.run_count ? `The latest ${count(job.runs.length)} runs` : "Run"}</th>
              <th class="number">Duration</th><th class="number optional">Held</th>
              <th class="number optional">Recoverable</th>
            </tr>
          </thead>
          <tbody>{job.runs.map(runRow)}</tbody>
        </table>
      </section>
    </div>
  );
}

export function JobPage({ source, parameters: { job } }: { source: Source; parameters: Route["parameters"] }) {
  return <Remote source={source} subject={link("job", { job })} load={() => source.job({ job })} view={view} />;
}
