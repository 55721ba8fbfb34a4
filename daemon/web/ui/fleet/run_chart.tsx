import { h } from "preact";
import type { JobDetail, JobRun } from "../data/fleet_types";
import { counted, day, duration } from "../format";
import { classes } from "../parts/classes";
import { Measured } from "../parts/measured";
import { LegendKey, Plot, share } from "../parts/plot";
import { runLink, runSummary } from "./runs";

const DATE_WIDTH = 110;

// A shell is judged by the time in which its queries ran.
function lengthOf(run: JobRun): number {
  return run.length_ms ?? run.duration_ms;
}

function dates(runs: JobRun[], width: number) {
  const every = Math.ceil(runs.length * DATE_WIDTH / width);
  const dated = (at: number) => at % every === 0 && (runs.length - at - 0.5) * width / runs.length > DATE_WIDTH / 2;
  return (
    <div class="axis">
      {runs.map(({ started_at }, at) => started_at && dated(at) &&
        <span style={{ left: share(at + 0.5, runs.length) }}>{day(Date.parse(started_at))}</span>)}
    </div>
  );
}

// A point for each run, oldest first, over the range that the runs before it led one to expect.
export function RunChart({ job }: { job: JobDetail }) {
  const runs = [...job.runs].reverse();
  const top = 1.12 * Math.max(1, ...runs.flatMap((run) => [lengthOf(run), run.usual?.high_ms ?? 0]));
  const column = (run: JobRun) => {
    const { usual, status } = run;
    const range = usual ? `\nUsual: ${duration(usual.low_ms)} to ${duration(usual.high_ms)}` : "";
    return (
      <a href={runLink(run)} tabIndex={-1} title={runSummary(run) + range}
         class={classes(status !== "completed" && status, run.regressed && "warning", run.plan_changed && "replanned")}>
        {usual && <i style={{ bottom: share(usual.low_ms, top), height: share(usual.high_ms - usual.low_ms, top) }} />}
        <b style={{ bottom: share(lengthOf(run), top) }} />
      </a>
    );
  };
  const key = (kind: string, name: string, marks: (run: JobRun) => unknown) =>
    runs.some(marks) && <LegendKey kind={kind}>{name}</LegendKey>;
  return (
    <section class="card over-time">
      <header>
        <h2>Duration of each run</h2>
        <div class="legend">
          {key("usual", "usual range", (run) => run.usual)}
          {key("failed", "failed", (run) => run.status === "failed")}
          {key("warning", "regression", (run) => run.regressed)}
          {key("replanned", "plan changed", (run) => run.plan_changed)}
          {key("open", "no end", (run) => run.status === "running" || run.status === "unfinished")}
        </div>
      </header>
      <div class="tracks">
        <Plot label={`The durations of ${counted(runs.length, "run")}`} top={top} format={duration} kind="run-chart">
          <div>{runs.map(column)}</div>
        </Plot>
        <Measured view={(width) => dates(runs, width)} />
      </div>
    </section>
  );
}
