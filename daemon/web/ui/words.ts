// What the pages call things.
import type { Finding, QueryHead, Severity, StageRow } from "./data/types";

export const SEVERITIES: Severity[] = ["info", "warning", "critical"];

// The binary writes its kinds of finding into the page.
export const KINDS = new Map(JSON.parse(document.body.dataset.kinds ?? "[]") as [string, string][]);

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
