// The answers of the JSON API, as docs/api.md describes them. Null means not reported, which is not zero.
import type { Charts } from "./chart_types";

export type Severity = "info" | "warning" | "critical";
export type Status = "running" | "completed" | "failed" | "unfinished";

export interface Setting {
  advice: number;
  key: string;
  value: string;
}

export interface Finding {
  id: string;
  kind: string;
  cause: string | null;
  severity: Severity;
  provisional?: boolean;
  application_key: string;
  application_id: string;
  attempt: string | null;
  application_name: string;
  app_name: string;
  user: string | null;
  query_key: number | null; // null if it is about a run or a job
  execution_id: number | null;
  stage_ids: number[];
  node: string | null;
  observed_at: string;
  summary: string;
  caption: string | null;
  notes: string[];
  advice: string[];
  settings: Setting[];
  evidence: Record<string, string | number | boolean>;
  lost_seconds: number | null;
  lost_core_seconds: number | null;
  occurrences: number;
  alert_note: string | null;
  caused_by: string | null;
  accepted: string | null; // the reason
  accept_yaml: string;
}

export interface Application {
  key: string;
  id: string;
  attempt: string | null;
  name: string;
  app_name: string;
  job_key: string;
  user: string | null;
  spark_version: string | null;
  status: Status;
  started_at: string | null;
  duration_ms: number;
  query_count: number;
  gaps: string[];
  history_url: string | null;
  lost_seconds: number | null;
  lost_core_seconds: number;
  finding_counts: Record<Severity, number>;
}

export interface Account {
  allocated_core_seconds: number;
  busy_core_seconds: number;
  busy_core_seconds_by_use: Record<string, number>;
  idle_core_seconds: Record<string, number>;
  peak_cores: number;
  executor_heap_bytes: number | null;
  peak_heap_bytes: number | null;
  memory_samples: number;
  cost: number | null;
  lost_cost: number | null;
  currency: string | null;
  scaling: { cores: number; seconds: number; core_seconds: number }[];
}

export interface QueryHead {
  key: number;
  id: number | null;
  job_id: number | null;
  batch: number | null;
  description: string;
  status: Status;
  start_ms: number;
  duration_ms: number;
  shuffle_bytes: number;
  spill_bytes: number;
}

export interface QueryRow extends QueryHead {
  lost_seconds: number | null;
  severity: Severity | null;
  finding_count: number;
  kept: boolean;
}

export interface StageRow {
  query_key: number;
  id: number;
  attempt: number;
  name: string;
  status: Status;
  start_ms: number;
  duration_ms: number;
  task_count: number;
}

export interface ApplicationDetail {
  application: Application & { account: Account; mostly_idle: boolean };
  findings: Finding[];
  charts: Charts | null;
  queries: QueryRow[];
  stages: StageRow[];
}

export interface Task {
  index: number;
  time_ms: number;
  bytes?: number | null;
  rows?: number | null;
  gc_ms?: number | null;
  spill_bytes?: number | null;
  executor: string;
  outcome: "succeeded" | "failed" | "killed" | "running";
}

export interface Stage extends StageRow {
  failed_tasks: number;
  input_bytes: number;
  shuffle_read_bytes: number;
  shuffle_write_bytes: number;
  memory_spill_bytes: number;
  disk_spill_bytes: number;
  finding_ids: string[];
  history_url: string | null;
  tasks: Task[] | null;
  median_task?: { time_ms: number; bytes: number; rows: number } | null;
  hosts?: Record<string, string> | null;
}

export interface Metric {
  name: string;
  unit: "count" | "bytes" | "ms" | "ns" | "ratio";
  total?: number | null;
  min?: number | null;
  median?: number | null;
  max?: number | null;
}

export interface PlanNode {
  drawn: true;
  id: number;
  operator: string;
  role: string;
  detail: string;
  facts: string[];
  text: string;
  rows: number | null;
  time_ms: number | null;
  bytes: number | null;
  spill_bytes: number | null;
  stage_ids: number[];
  finding_ids: string[];
  metrics: Metric[];
}

export interface Flow {
  from: number;
  to: number;
  rows: number | null;
  subquery: boolean;
}

export interface CodegenGroup {
  id: number;
  number: number | null;
  duration_ms: number | null;
  node_ids: number[];
}

export interface Query extends QueryHead {
  application: Application;
  findings: Finding[];
  history_url: string | null;
  nodes: (PlanNode | { drawn: false })[];
  omitted_nodes: number;
  flows: Flow[];
  codegen_groups: CodegenGroup[];
  adaptive_changes: string[] | null;
  exchanges: string | null;
  stages: Stage[];
}
