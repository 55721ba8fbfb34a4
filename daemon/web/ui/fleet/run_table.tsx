import { h } from "preact";
import type { JobDetail, JobRun } from "../data/fleet_types";
import { coreTime, count, duration, UNKNOWN } from "../format";
import { StatusBadge } from "../parts/badges";
import { Menu } from "../parts/choice";
import { MoreButton, rowCount } from "../parts/growing_list";
import { amend, link } from "../route";
import { runId } from "../words";
import { comparing, runLink, runName, runOptions, yardstickOf } from "./runs";

// `base` is the key of the run with which every other is compared, if one was chosen.
export function RunTable({ job, base }: { job: JobDetail; base: string | undefined }) {
  const row = (run: JobRun) => {
    const other = base ?? yardstickOf(job, run);
    return (
      <tr key={run.key}>
        <td class="name">
          <div>
            {run.kept
              ? <a href={runLink(run)}>{runName(run)}</a>
              : <span title="Only its figures are kept">{runName(run)}</span>}
            <StatusBadge status={run.status} />
            {run.regressed && <span class="badge warning">regression</span>}
            {run.plan_changed && <span class="tag">plan changed</span>}
            <small class="description">{runId(run)}</small>
          </div>
        </td>
        <td class="number">{duration(run.duration_ms)}</td>
        <td class="number optional muted">{run.usual ? duration(run.usual.ms) : UNKNOWN}</td>
        <td class="number optional">{coreTime(run.allocated_core_seconds)}</td>
        <td class="number optional">{run.lost_core_seconds ? coreTime(run.lost_core_seconds) : UNKNOWN}</td>
        <td class="action">
          {other && other !== run.key &&
            <a class="button" href={link("compare", comparing(job, other, run.key))}>Compare</a>}
        </td>
      </tr>
    );
  };
  return (
    <div>
      <section class="card flush runs">
        <header>
          <h2>Runs</h2>
          {job.runs.length < job.run_count && <small>the latest {count(job.runs.length)}</small>}
          {job.runs.length > 1 && <label class="filters">
            <span class="muted">Compare with</span>
            <Menu label="Compare with" options={[["", "a usual run before it"], ...runOptions(job)]} value={base ?? ""}
                  onChoose={(to) => amend({ base: to })} />
          </label>}
        </header>
        <table class="list">
          <thead>
            <tr>
              <th>Started</th><th class="number">Duration</th><th class="number optional">Usual</th>
              <th class="number optional">Held</th><th class="number optional">Recoverable</th><td class="action" />
            </tr>
          </thead>
          <tbody>{job.runs.slice(0, rowCount()).map(row)}</tbody>
        </table>
      </section>
      {job.runs.length > rowCount() && <MoreButton />}
    </div>
  );
}
