import { h } from "preact";
import type { JobDetail, JobRun } from "../data/fleet_types";
import { counted, date, duration, percent } from "../format";
import { classes } from "../parts/classes";
import { link } from "../route";

export function runLink({ key, kept }: JobRun): string | undefined {
  return kept ? link("application", { application: key }) : undefined;
}

// A column for each run, oldest first, against the usual duration.
export function RunChart({ job: { runs, usual_seconds } }: { job: JobDetail }) {
  const usualMs = (usual_seconds ?? 0) * 1000;
  const longest = Math.max(1, usualMs, ...runs.map((run) => run.duration_ms));
  const started = (run: JobRun | undefined) => (run?.started_at ? date(run.started_at) : "");
  const column = (run: JobRun) => (
    <a href={runLink(run)} tabIndex={-1} title={`${started(run)}: ${duration(run.duration_ms)}, ${run.status}`}
       class={classes(run.status === "failed" && "failed", run.regressed && "warning", run.plan_changed && "replanned")}
       style={{ height: percent(run.duration_ms / longest) }} />
  );
  return (
    <section class="card">
      <header><h2>Duration of each run</h2><small>the longest took {duration(longest)}</small></header>
      <div class="run-chart" role="img" aria-label={`The durations of ${counted(runs.length, "run")}`}>
        {[...runs].reverse().map(column)}
        {usualMs > 0 && <hr style={{ bottom: percent(usualMs / longest) }} />}
      </div>
      <div class="legend">
        <span>{started(runs[runs.length - 1])} to {started(runs[0])}</span>
        {usualMs > 0 && <span><i class="dashes" />usual: {duration(usualMs)}</span>}
        {runs.some(({ status }) => status === "failed") && <span><i class="swatch failed" />failed</span>}
        {runs.some(({ regressed }) => regressed) && <span><i class="swatch warning" />regression</span>}
        {runs.some(({ plan_changed }) => plan_changed) && <span>◆ plan changed</span>}
      </div>
    </section>
  );
}
