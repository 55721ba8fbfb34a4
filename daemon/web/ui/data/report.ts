import type { Parameters } from "../route";
import { findingName, hasWords, SEVERITIES } from "../words";
import type { Comparison } from "./comparison_types";
import type { Fleet, JobDetail, Problem } from "./fleet_types";
import { Gone, Listing, Source } from "./source";
import type { ApplicationDetail, Finding, Query, Severity } from "./types";

export interface Report {
  findings: Finding[];
  unread: string[];
  complete: boolean;
  omitted_findings: number;
  omitted_applications: number;
  has_history: boolean;
  attention: { problems: Problem[] };
  fleet: Fleet;
  comparisons: Record<string, Comparison>;
  jobs: Record<string, JobDetail>;
  applications: Record<string, ApplicationDetail>;
  queries: Record<string, Query>;
}

function passes(finding: Finding, filters: Parameters): boolean {
  const { application_name, application_id, user, kind, cause, node, summary, severity } = finding;
  const texts = [application_name, application_id, user, kind, cause, node, summary, severity, findingName(finding)];
  return (
    (["application_id", "app_name", "kind"] as const).every((key) => !filters[key] || filters[key] === finding[key]) &&
    SEVERITIES.indexOf(finding.severity) >= SEVERITIES.indexOf(filters.min_severity as Severity) &&
    hasWords(texts, filters.search)
  );
}

function first<Item>(items: Item[], count: number): Listing<Item> {
  return { items: items.slice(0, count), more: items.length > count };
}

function newestFirst<Item>(items: Item[], time: (item: Item) => string | null): Item[] {
  return items.sort((left, right) => (time(right) ?? "").localeCompare(time(left) ?? ""));
}

function entry<Value>(entries: Record<string, Value>, key: unknown, otherwise: () => Gone): Value {
  const value = new Map(Object.entries(entries)).get(String(key));
  if (!value) throw otherwise();
  return value;
}

function goneQuery(report: Report, { application, finding }: Parameters): Gone {
  const problems = [report.attention, ...Object.values(report.jobs)].flatMap((each) => each.problems);
  const known = [...report.findings, ...Object.values(report.applications).flatMap(({ findings }) => findings),
                 ...problems.map((problem) => problem.finding)];
  return new Gone(
    "to stay small enough to send, a report holds the plans of only its costliest queries. A report of fewer logs " +
    "has room for more, and `sparkwatch plan` prints any",
    known.find(({ id, application_key }) => id === finding && application_key === application));
}

export function reportSource(report: Report): Source {
  const applications = Object.values(report.applications).map((detail) => detail.application);
  return {
    live: false,
    hasHistory: report.has_history,
    complete: report.complete,
    omitted: { findings: report.omitted_findings, applications: report.omitted_applications },
    unread: async () => report.unread,
    problems: async () => report.attention.problems,
    async fleet({ label }, count) {
      const { teams, team_label, jobs } = report.fleet;
      const team = teams.find(({ name }) => `${team_label}=${name}` === label);
      const own = label ? jobs.filter(({ labels }) => team && labels[team_label] === team.name) : jobs;
      return { ...report.fleet, ...team, jobs: own.slice(0, count) };
    },
    async job({ job }) {
      const detail = entry(report.jobs, job, () =>
        new Gone("to stay small enough to send, a report holds only its costliest jobs"));
      return { ...detail, runs: detail.runs.map((run) => ({ ...run, kept: run.key in report.applications })) };
    },
    compare: async ({ before, after }) => entry(report.comparisons, `${before}/${after}`, () => new Gone(
      "to stay small enough to send, a report compares queries and settings only for its latest and its unusual " +
      "runs. `sparkwatch compare` does so for any two logs")),
    async findings(filters, count) {
      const found = report.findings.filter((finding) => passes(finding, filters));
      return first(filters.order === "newest" ? newestFirst(found, (finding) => finding.observed_at) : found, count);
    },
    async applications(filters, count) {
      const found = applications.filter(({ name, id, user }) => hasWords([name, id, user], filters.search));
      return first(newestFirst(found, (application) => application.started_at), count);
    },
    application: async ({ application }) => entry(report.applications, application, () =>
      new Gone("to stay small enough to send, a report holds only its worst applications")),
    query: async (asked) =>
      entry(report.queries, `${asked.application}/${asked.query}`, () => goneQuery(report, asked)),
  };
}
