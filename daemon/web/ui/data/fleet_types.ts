// The answers about jobs, as docs/api.md describes them.
import type { Application, Finding } from "./types";

export interface Totals {
  run_count: number;
  failed_runs: number;
  regressions: number;
  allocated_core_seconds: number;
  busy_core_seconds: number;
  lost_core_seconds: number;
  cost: number | null;
  lost_cost: number | null;
  currency: string | null;
  by_period: { allocated_core_seconds: number[]; lost_core_seconds: number[] }; // oldest first
}

export interface TopFix {
  app_name: string;
  run_count: number;
  lost_seconds: number;
  lost_core_seconds: number;
  finding: Pick<Finding, "kind" | "cause" | "severity" | "summary" | "advice">;
}

export interface Problem extends TopFix {
  finding: Finding;
}

export interface Job extends Totals {
  key: string;
  app_name: string;
  labels: Record<string, string>;
  usual_seconds: number | null;
  top_fix: TopFix | null;
  sizing: {
    run_count: number;
    cores: number;
    busy_share: number;
    enough_cores: number | null;
    time_factor: number;
    core_time_factor: number;
    executor_heap_bytes: number | null;
    peak_heap_bytes: number | null;
  } | null;
  trend: { days: number; before_seconds: number; after_seconds: number } | null;
}

export interface Team extends Totals {
  name: string | null;
  job_count: number;
  top_fix: TopFix | null;
}

export interface Fleet extends Totals {
  job_count: number;
  period_seconds: number;
  periods_end_at: string;
  team_label: string;
  teams: Team[];
  jobs: Job[];
}

export interface JobRun extends Pick<Application, "key" | "id" | "attempt" | "status" | "started_at" | "duration_ms"> {
  allocated_core_seconds: number;
  lost_core_seconds: number;
  kept: boolean;
  regressed: boolean;
  plan_changed: boolean;
  length_ms: number | null;
  usual: { low_ms: number; ms: number; high_ms: number; run: string } | null;
}

export interface JobDetail extends Job {
  problems: Problem[];
  runs: JobRun[]; // newest first
}
