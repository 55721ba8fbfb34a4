// What the pages call things.
import type { Finding, QueryHead, Severity, StageRow } from "./data/types";

export const SEVERITIES: Severity[] = ["info", "warning", "critical"];

export const KINDS = new Map([
  ["skew", "Skew"],
  ["straggler", "Straggler"],
  ["spill", "Spill"],
  ["fanout", "Fan-out"],
  ["single_partition", "Single partition"],
  ["unpushed_filter", "Unpushed filter"],
  ["no_partition_pruning", "No partition pruning"],
  ["small_files", "Small files"],
  ["large_broadcast", "Large broadcast"],
  ["tiny_tasks", "Tiny tasks"],
  ["task_failures", "Task failures"],
  ["missed_broadcast", "Missed broadcast"],
  ["key_cast", "Key cast"],
  ["repeated_work", "Repeated work"],
  ["codegen_break", "Codegen break"],
  ["oversized_partitions", "Oversized partitions"],
]);

export function spaced(name: string): string {
  return name.replace(/_/g, " ");
}

export function kindName({ kind }: Finding): string {
  return KINDS.get(kind) ?? spaced(kind);
}

export function findingName(finding: Finding): string {
  const cause = finding.cause === "gc" ? "garbage collection" : finding.cause;
  return cause ? `${kindName(finding)}: ${spaced(cause === "unknown" ? "cause unknown" : cause)}` : kindName(finding);
}

export function queryName({ id, job_id }: QueryHead): string {
  return id === null ? `Job ${job_id}` : `Query ${id}`;
}

export function stageName({ id, attempt }: StageRow): string {
  return attempt ? `Stage ${id}, retry ${attempt}` : `Stage ${id}`;
}

export function worstSeverity(findings: Finding[]): Severity | undefined {
  return SEVERITIES.filter((severity) => findings.some((finding) => finding.severity === severity)).pop();
}

// Names a stage attempt in a link.
export function stageKey({ id, attempt }: StageRow): string {
  return `${id}.${attempt}`;
}

export function hasWords(texts: (string | null)[], search: string | number = ""): boolean {
  const all = texts.join(" ").toLowerCase();
  return String(search).toLowerCase().split(" ").every((word) => all.includes(word));
}
