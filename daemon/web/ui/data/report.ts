import type { Parameters } from "../route";
import { hasWords, SEVERITIES } from "../words";
import { Gone, Listing, Source } from "./source";
import type { ApplicationDetail, Finding, Query, Severity } from "./types";

export interface Report {
  findings: Finding[];
  unread: string[];
  complete: boolean;
  omitted_findings: number;
  omitted_applications: number;
  applications: Record<string, ApplicationDetail>;
  queries: Record<string, Query>;
}

function passes(finding: Finding, filters: Parameters): boolean {
  const { application_name, application_id, user, kind, cause, node, summary } = finding;
  return (
    (["application_id", "app_name", "kind"] as const).every((key) => !filters[key] || filters[key] === finding[key]) &&
    SEVERITIES.indexOf(finding.severity) >= SEVERITIES.indexOf(filters.min_severity as Severity) &&
    hasWords([application_name, application_id, user, kind, cause, node, summary], filters.search)
  );
}

function first<Item>(items: Item[], count: number): Listing<Item> {
  return { items: items.slice(0, count), more: items.length > count };
}

function newestFirst<Item>(items: Item[], time: (item: Item) => string | null): Item[] {
  return items.sort((left, right) => (time(right) ?? "").localeCompare(time(left) ?? ""));
}

function entry<Value>(entries: Record<string, Value>, key: unknown): Value {
  const value = new Map(Object.entries(entries)).get(String(key));
  if (!value) throw new Gone("a report holds the queries that have findings, and each application's slowest");
  return value;
}

export function reportSource(report: Report): Source {
  const applications = Object.values(report.applications).map((detail) => detail.application);
  return {
    live: false,
    unread: report.unread,
    complete: report.complete,
    omitted: { findings: report.omitted_findings, applications: report.omitted_applications },
    async findings(filters, count) {
      const found = report.findings.filter((finding) => passes(finding, filters));
      return first(filters.order === "newest" ? newestFirst(found, (finding) => finding.observed_at) : found, count);
    },
    async applications(filters, count) {
      const found = applications.filter(({ name, id, user }) => hasWords([name, id, user], filters.search));
      return first(newestFirst(found, (application) => application.started_at), count);
    },
    application: async ({ application }) => entry(report.applications, application),
    query: async ({ application, query }) => entry(report.queries, `${application}/${query}`),
  };
}
