import { h } from "preact";
import type { Source } from "../data/source";
import type { Application } from "../data/types";
import { age, count, counted, duration, lost, UNKNOWN } from "../format";
import { SeverityBadge, StatusBadge } from "../parts/badges";
import { GrowingList } from "../parts/growing_list";
import { Banner, Notice } from "../parts/notice";
import { Search } from "../parts/search";
import { link, Route, setTitle } from "../route";
import { applicationName, runId, SEVERITIES } from "../words";

function row(application: Application) {
  const { key, name, user, status, started_at, finding_counts } = application;
  const started = started_at ? age(started_at) : UNKNOWN;
  const badges = () => [...SEVERITIES].reverse().map((severity) =>
    finding_counts[severity] > 0 && <SeverityBadge severity={severity} count={finding_counts[severity]} />);
  return (
    <tr key={key}>
      <td class="name">
        <div>
          <a href={link("application", { application: key })} title={name}>{applicationName(application)}</a>
          <StatusBadge status={status} />
        </div>
        <small>{[runId(application), user].filter(Boolean).join(" · ")}</small>
        <div class="if-narrow"><small>{started}</small>{badges()}</div>
      </td>
      <td class="optional">{started}</td>
      <td class="number optional">{count(application.query_count)}</td>
      <td class="number">{duration(application.duration_ms)}</td>
      <td class="number">{lost(application.lost_seconds)}</td>
      <td class="badges optional">{badges()}</td>
    </tr>
  );
}

function table(applications: Application[], searched: boolean) {
  if (!applications.length && searched) return <Notice title="No application matches" />;
  if (!applications.length) {
    return <Notice title="No applications so far"><p>Each event log is listed here once it has been read.</p></Notice>;
  }
  return (
    <div class="card flush">
      <table class="list">
        <thead>
          <tr>
            <th>Application</th><th class="optional">Started</th><th class="number optional">Queries</th>
            <th class="number">Duration</th><th class="number">Lost</th><th class="optional">Findings</th>
          </tr>
        </thead>
        <tbody>{applications.map(row)}</tbody>
      </table>
    </div>
  );
}

export function ApplicationsPage({ source, parameters }: { source: Source; parameters: Route["parameters"] }) {
  const search = parameters.search?.trim() ?? "";
  setTitle("Applications");
  return (
    <div class="page narrow">
      <h1>Applications</h1>
      <div class="filters" role="search">
        <Search value={parameters.search ?? ""} hint="Search names, ids and users" />
      </div>
      {source.omitted.applications > 0 &&
        <Banner text={`This report leaves out ${counted(source.omitted.applications, "application")}.`} />}
      <GrowingList source={source} subject={link("applications", { search })}
                   load={(count) => source.applications({ search }, count)}
                   view={(applications: Application[]) => table(applications, search !== "")} />
    </div>
  );
}
