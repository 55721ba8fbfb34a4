import { h } from "preact";
import type { JobDetail } from "../data/fleet_types";
import type { Source } from "../data/source";
import { bytes, count, counted, duration, percent } from "../format";
import { Figures } from "../parts/figures";
import { Remote } from "../parts/remote";
import { link, Route, setTitle } from "../route";
import { jobName } from "../words";
import { ProblemList } from "./problem_list";
import { RunChart } from "./run_chart";
import { RunTable } from "./run_table";
import { figuresOf, HISTORY_POLL_MS } from "./totals";

function sizingNotes({ sizing, trend }: JobDetail): string[] {
  const notes = [];
  if (sizing) {
    const { run_count, cores, busy_share, enough_cores, executor_heap_bytes: heap, peak_heap_bytes: peak } = sizing;
    notes.push(`Its last ${counted(run_count, "run")} kept ${counted(cores, "core")} ${percent(busy_share)} busy.`);
    if (enough_cores && enough_cores < cores) {
      notes.push(`On ${count(enough_cores)} it would take ${percent(sizing.time_factor)} of the time, for ` +
        `${percent(sizing.core_time_factor)} of the core time.`);
    } else if (cores > 1) {
      notes.push("By the replay, no smaller cluster would have been about as fast for all of them.");
    }
    if (heap && peak) notes.push(`Of ${bytes(heap)} of heap, the highest sample was ${bytes(peak)}.`);
  }
  if (trend) {
    notes.push(`In ${counted(trend.days, "day")} it has gone from ${duration(trend.before_seconds * 1000)} to ` +
      `${duration(trend.after_seconds * 1000)}.`);
  }
  return notes;
}

function view(job: JobDetail, base: string | undefined) {
  const name = jobName(job);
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
      <section class="card flush standing">
        <header>
          <h2>Standing problems</h2><small>that its latest runs still have</small>
          <a href={link("findings", { app_name: job.app_name })}>See all its findings</a>
        </header>
        <ProblemList problems={job.problems} alone />
        {!job.problems.length && <p class="empty">None that cost time, among the findings that are kept.</p>}
      </section>
      <section class="card job-sizing" hidden={!notes.length}>
        <header><h2>Sizing</h2></header><p>{notes.join(" ")}</p>
      </section>
      <RunTable job={job} base={base} />
    </div>
  );
}

export function JobPage({ source, parameters: { job, base } }: { source: Source; parameters: Route["parameters"] }) {
  return <Remote source={source} subject={link("job", { job })} pollMs={HISTORY_POLL_MS}
                 load={() => source.job({ job })} view={(detail) => view(detail, base)} />;
}
