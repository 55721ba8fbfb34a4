// What the pages say of a job's runs, and where they lead.
import type { JobDetail, JobRun } from "../data/fleet_types";
import { date, duration } from "../format";
import type { Options } from "../parts/choice";
import { link } from "../route";
import { runId } from "../words";

export function runLink({ key, kept }: JobRun): string | undefined {
  return kept ? link("application", { application: key }) : undefined;
}

export function runName(run: JobRun): string {
  return run.started_at ? date(run.started_at) : runId(run);
}

export function runSummary(run: JobRun): string {
  const marks = [run.status !== "completed" && run.status, run.regressed && "regression",
                 run.plan_changed && "plan changed"];
  return [runName(run), duration(run.duration_ms), ...marks].filter(Boolean).join(" · ");
}

export function runOptions({ runs }: JobDetail): Options {
  return runs.map((run) => [run.key, runSummary(run)]);
}

// A usual run from before it, or failing that the one just before.
export function yardstickOf({ runs }: JobDetail, run: JobRun): string | undefined {
  return (runs.find(({ key }) => key === run.usual?.run) ?? runs[runs.indexOf(run) + 1])?.key;
}

// The earlier of the two is always the one before.
export function comparing({ key, runs }: JobDetail, one: string, other: string) {
  const age = (wanted: string) => runs.findIndex((run) => run.key === wanted);
  return age(one) > age(other) ? { job: key, before: one, after: other } : { job: key, before: other, after: one };
}
