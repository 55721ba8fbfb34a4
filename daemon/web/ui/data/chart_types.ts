// A run over time, as docs/api.md describes it.
import type { StageRow } from "./types";

export interface CoreSeries {
  start_ms: number;
  end_ms: number;
  step_ms: number;
  centicores: Record<string, number[]>;
}

export interface CriticalPath {
  stage_count: number;
  stage_ms: number;
  stages: Pick<StageRow, "query_key" | "id" | "attempt" | "start_ms" | "duration_ms">[]; // longest first
}

export interface Batch {
  start_ms: number;
  duration_ms: number;
  input_rate: number | null;
  processing_rate: number | null;
  backlog: number | null;
  watermark_lag_ms: number | null;
  state_rows: number;
  state_bytes: number;
}

export interface Stream {
  id: string;
  name: string;
  batch_count: number;
  stride: number;
  batches: Batch[];
  backlog_unit: "offsets" | "bytes" | "ms" | null;
}

export interface Charts {
  cores: CoreSeries;
  critical_path: CriticalPath;
  stream_count: number;
  streams: Stream[];
}
