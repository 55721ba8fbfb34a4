// What a run's page lays out along its time.
import type { ApplicationDetail, StageRow } from "../data/types";
import { Span, stageSpan } from "../parts/timeline";
import { link } from "../route";
import { queryName, stageKey, statusWithin, worstSeverity } from "../words";

export interface RunSpan extends Span {
  href: string | undefined;
}

type StagePlace = Pick<StageRow, "query_key" | "id" | "attempt">;

function opening(href: string | undefined) {
  return { href, onOpen: href ? () => location.assign(href) : undefined };
}

function aboutStage({ application, queries, findings }: ApplicationDetail, stage: StagePlace, otherwise: string) {
  const query = queries.find(({ key }) => key === stage.query_key);
  const own = findings.filter((finding) => finding.query_key !== null && finding.stage_ids.includes(stage.id));
  const finding = own.find(({ query_key }) => query_key === stage.query_key)?.id;
  const to = { application: application.key, query: query?.key, finding, stage: stageKey(stage) };
  return {
    about: query ? [queryName(query), query.description].filter(Boolean).join(": ") : otherwise,
    severity: worstSeverity(own),
    ...opening(query?.kept ? link("query", to) : undefined),
  };
}

export function stageSpans(detail: ApplicationDetail): RunSpan[] {
  return detail.stages.map((stage) => ({ ...stageSpan(stage), ...aboutStage(detail, stage, stage.name) }));
}

// Longest first.
export function criticalSpans(detail: ApplicationDetail): RunSpan[] {
  return (detail.charts?.critical_path.stages ?? []).map((stage) =>
    ({ ...stageSpan(stage), ...aboutStage(detail, stage, "") }));
}

export function querySpans({ application, queries }: ApplicationDetail): RunSpan[] {
  return queries.map((query) => ({
    key: String(query.key),
    name: query.batch === null ? queryName(query) : `Batch ${query.batch}`,
    about: query.description,
    start_ms: query.start_ms,
    duration_ms: query.duration_ms,
    status: statusWithin(application, query.status),
    severity: query.severity ?? undefined,
    ...opening(query.kept ? link("query", { application: application.key, query: query.key }) : undefined),
  }));
}
