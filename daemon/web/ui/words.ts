// What the pages call things.
import type { Application, Finding, QueryHead, Severity, Stage, StageRow, Status } from "./data/types";

export const SEVERITIES: Severity[] = ["info", "warning", "critical"];

// The binary writes its kinds of finding into the page.
export const KINDS = new Map(JSON.parse(document.body.dataset.kinds ?? "[]") as [string, string][]);

export function spaced(name: string): string {
  return name.replace(/_/g, " ");
}

export function kindName({ kind }: Pick<Finding, "kind">): string {
  return KINDS.get(kind) ?? spaced(kind);
}

export function findingName(finding: Pick<Finding, "kind" | "cause">): string {
  const cause = finding.cause === "gc" ? "garbage collection" : finding.cause;
  return cause ? `${kindName(finding)}: ${spaced(cause === "unknown" ? "cause unknown" : cause)}` : kindName(finding);
}

export function applicationName({ name, id }: Application): string {
  return name.trim() || id || "Unnamed application";
}

export function jobName({ app_name }: { app_name: string }): string {
  return app_name || "Unnamed job";
}

// What was running when its run died is not running now.
export function statusWithin(run: Application, status: Status): Status {
  return status === "running" && run.status !== "running" ? "unfinished" : status;
}

export function runId({ id, attempt }: Pick<Application, "id" | "attempt">): string {
  return attempt ? `${id}, attempt ${attempt}` : id;
}

export function queryName({ id, job_id }: Pick<QueryHead, "id" | "job_id">): string {
  return id === null ? `Job ${job_id}` : `Query ${id}`;
}

export function stageName({ id, attempt }: Pick<StageRow, "id" | "attempt">): string {
  return attempt ? `Stage ${id}, retry ${attempt}` : `Stage ${id}`;
}

// A stream's finding is kept on one batch, and may speak of another's stage.
export function isAbout(finding: Finding, stage: Stage): boolean {
  return stage.finding_ids.includes(finding.id) ||
    (finding.query_key !== stage.query_key && finding.stage_ids.includes(stage.id));
}

export function worstSeverity(findings: Finding[]): Severity | undefined {
  return SEVERITIES.filter((severity) => findings.some((finding) => finding.severity === severity)).pop();
}

// Names a stage attempt in a link.
export function stageKey({ id, attempt }: Pick<StageRow, "id" | "attempt">): string {
  return `${id}.${attempt}`;
}

export function hasWords(texts: (string | null)[], search: string | number = ""): boolean {
  const all = texts.join(" ").toLowerCase();
  return String(search).toLowerCase().split(" ").every((word) => all.includes(word));
}
