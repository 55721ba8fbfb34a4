// Two runs compared, as docs/compare.md describes it.
import type { Finding } from "./types";

export type Measures = Record<string, number | null>;

export interface Change {
  before: string | null;
  after: string | null;
}

export interface SettingChange extends Change {
  key: string;
}

export interface ComparedQuery {
  description: string;
  execution_id: number | null;
  job_id: number | null;
  runs: number;
  completed_runs: number;
  failed_runs: number;
  mean: Measures;
}

export interface FindingChange {
  change: "new" | "worse" | "gone" | "kept" | "chance" | "unknown";
  before: Pick<Finding, "id" | "kind" | "cause" | "summary"> | null;
  after: FindingChange["before"];
}

export interface QueryChange {
  pairing: "same" | "similar" | "only_before" | "only_after";
  before: ComparedQuery | null;
  after: ComparedQuery | null;
  moved: string[];
  plan_changes: (Change & { subject: string; count: number })[];
  findings: FindingChange[];
}

export interface ComparedSide {
  applications: { gaps: string[] }[];
  totals: Measures;
}

export interface Comparison {
  before: ComparedSide;
  after: ComparedSide;
  setting_changes: SettingChange[];
  findings: FindingChange[];
  queries: QueryChange[];
}
