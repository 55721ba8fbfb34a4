import { h } from "preact";
import type { Fleet, Job, Team } from "../data/fleet_types";
import type { Source } from "../data/source";
import type { Finding } from "../data/types";
import { FindingList } from "../findings/finding_list";
import { count, counted, duration } from "../format";
import { Options, Switch } from "../parts/choice";
import { Bar, Figures } from "../parts/figures";
import { MoreButton, rowCount } from "../parts/growing_list";
import { Notice } from "../parts/notice";
import { Remote } from "../parts/remote";
import { amend, link, Route, setTitle } from "../route";
import { findingName } from "../words";
import { figuresOf, held, recoverable } from "./totals";

const PERIODS: Options = [["24h", "Day"], ["7d", "Week"], ["", "All"]];
const URGENT = { filters: { min_severity: "warning", max_age: "24h", order: "worst" }, read: 100, listed: 3 };
// Ranking goes through every run of every job.
const POLL_MS = 15_000;

// A problem that recurs is one row.
function Urgent({ findings, live }: { findings: Finding[]; live: boolean }) {
  const roots = findings.filter(({ caused_by }) => !caused_by);
  const problem = ({ app_name, kind }: Finding) => `${kind} ${app_name}`;
  const distinct = roots.filter((finding) => roots.find((each) => problem(each) === problem(finding)) === finding);
  return (
    <section class="card flush" hidden={!distinct.length}>
      <header>
        <h2>Needs attention</h2>{live && <small>from the last day</small>}
        <a href={link("findings")}>See all findings</a>
      </header>
      <FindingList findings={distinct.slice(0, URGENT.listed)} />
    </section>
  );
}

function Ranking<Row extends Job | Team>(props: { title: string; rows: Row[]; name: (row: Row) => JSX.Element }) {
  const { title, rows, name } = props;
  const most = Math.max(1, ...rows.map((row) => row.allocated_core_seconds));
  const line = (row: Row) => (
    <tr>
      <td class="name">
        {name(row)}
        {row.top_fix && <small>{findingName(row.top_fix.finding)}, in {counted(row.top_fix.run_count, "run")}</small>}
      </td>
      <td class="number optional">{count(row.run_count)}</td>
      <td class="number optional">{held(row)}</td>
      <td class="chart optional">
        <Bar share={row.allocated_core_seconds / most} /><Bar share={row.lost_core_seconds / most} kind="lost" />
      </td>
      <td class="number">{recoverable(row)}</td>
    </tr>
  );
  return (
    <section class="card flush">
      <table class="list">
        <thead>
          <tr>
            <th>{title}</th><th class="number optional">Runs</th><th class="number optional">Held</th>
            <td class="optional" /><th class="number"><i class="swatch lost" /> Recoverable</th>
          </tr>
        </thead>
        <tbody>{rows.map(line)}</tbody>
      </table>
    </section>
  );
}

function jobName({ key, app_name, labels, failed_runs, regressions, trend }: Job) {
  return (
    <div>
      <a href={link("job", { job: key })} title={app_name}>{app_name || "Unnamed job"}</a>
      {Object.entries(labels).map(([name, value]) => value && <span class="tag" title={name}>{value}</span>)}
      {failed_runs > 0 && <span class="badge failed">{count(failed_runs)} failed</span>}
      {regressions > 0 && <span class="badge warning">{counted(regressions, "regression")}</span>}
      {trend && <span class="badge info">
        {duration(trend.before_seconds * 1000)} → {duration(trend.after_seconds * 1000)}
      </span>}
    </div>
  );
}

function teamName({ name, job_count }: Team) {
  return <div><b>{name ?? "None"}</b><small>{counted(job_count, "job")}</small></div>;
}

function view(fleet: Fleet) {
  if (!fleet.jobs.length) {
    return <Notice title="No runs"><p>A job is listed here once a log of it has been read.</p></Notice>;
  }
  return (
    <div class="stack">
      <Figures figures={[["Jobs", count(fleet.job_count)], ...figuresOf(fleet)]} />
      {fleet.teams.length > 0 && <Ranking<Team> title={fleet.team_label} rows={fleet.teams} name={teamName} />}
      <Ranking<Job> title="Job" rows={fleet.jobs} name={jobName} />
      {fleet.jobs.length >= rowCount() && fleet.jobs.length < fleet.job_count && <MoreButton />}
    </div>
  );
}

export function FleetPage({ source, parameters: { max_age } }: { source: Source; parameters: Route["parameters"] }) {
  setTitle("Fleet");
  return (
    <div class="page narrow">
      <h1>Fleet</h1>
      <Remote<Finding[]> source={source} subject="urgent" quiet
                         load={async () => (await source.findings(URGENT.filters, URGENT.read)).items}
                         view={(findings) => <Urgent findings={findings} live={source.live} />} />
      <div hidden={!source.live}>
        <Switch label="Period" options={PERIODS} value={max_age ?? ""} onChoose={(to) => amend({ max_age: to })} />
      </div>
      <Remote source={source} subject={link("fleet", { max_age })} detail={rowCount()} pollMs={POLL_MS} view={view}
              load={() => source.fleet({ max_age }, rowCount())} />
    </div>
  );
}
