import { h } from "preact";
import type { Fleet, Job, Team } from "../data/fleet_types";
import type { Source } from "../data/source";
import { count, counted, duration } from "../format";
import { FilterChip } from "../findings/filters";
import { Options, Switch } from "../parts/choice";
import { Figures } from "../parts/figures";
import { MoreButton, rowCount } from "../parts/growing_list";
import { Notice } from "../parts/notice";
import { Remote } from "../parts/remote";
import { amend, link, Route, setTitle } from "../route";
import { jobName } from "../words";
import { Attention } from "./attention";
import { Ranking } from "./ranking";
import { figuresOf, HISTORY_POLL_MS } from "./totals";

const PERIODS: Options = [["24h", "Day"], ["7d", "Week"], ["30d", "Month"], ["", "All"]];
const GROUPINGS: Options = [["", "Jobs"], ["team", "Teams"]];

function jobCell(job: Job) {
  const { key, labels, failed_runs, regressions, trend } = job;
  return (
    <div>
      <a href={link("job", { job: key })} title={jobName(job)}>{jobName(job)}</a>
      {Object.entries(labels).map(([name, value]) => value && <span class="tag" title={name}>{value}</span>)}
      {failed_runs > 0 && <span class="badge failed">{count(failed_runs)} failed</span>}
      {regressions > 0 && <span class="badge warning">{counted(regressions, "regression")}</span>}
      {trend && <span class="badge info">
        slowing: {duration(trend.before_seconds * 1000)} → {duration(trend.after_seconds * 1000)}
      </span>}
    </div>
  );
}

function view(fleet: Fleet, { by, max_age, label }: Route["parameters"]) {
  if (!fleet.jobs.length && !max_age && !label) {
    return <Notice title="No runs"><p>A job is listed here once a log of it has been read.</p></Notice>;
  }
  const byTeam = by === "team" && fleet.teams.length > 0;
  const teamCell = ({ name, job_count, failed_runs }: Team) => (
    <div>
      {name === null
        ? <b>No {fleet.team_label}</b>
        : <a href={link("fleet", { max_age, label: `${fleet.team_label}=${name}` })}>{name}</a>}
      <span class="tag">{counted(job_count, "job")}</span>
      {failed_runs > 0 && <span class="badge failed">{count(failed_runs)} failed</span>}
    </div>
  );
  return (
    <div class="stack">
      <section class="card flush costs">
        <header>
          <h2>What fixes would recover</h2>
          {label && <FilterChip name="label" label="Only" value={label} />}
          {fleet.teams.length > 0 && !label &&
            <Switch label="Rank" options={GROUPINGS} value={byTeam ? "team" : ""}
                    onChoose={(to) => amend({ by: to })} />}
        </header>
        <Figures figures={[["Jobs", count(fleet.job_count)], ...figuresOf(fleet)]} />
        {byTeam
          ? <Ranking<Team> fleet={fleet} title="Team" rows={fleet.teams} name={teamCell} />
          : <Ranking<Job> fleet={fleet} title="Job" rows={fleet.jobs} name={jobCell} />}
        {!fleet.jobs.length && <p class="empty">No run matches.</p>}
      </section>
      {!byTeam && fleet.jobs.length >= rowCount() && fleet.jobs.length < fleet.job_count && <MoreButton />}
    </div>
  );
}

export function FleetPage({ source, parameters }: { source: Source; parameters: Route["parameters"] }) {
  const { max_age, label } = parameters;
  setTitle("Fleet");
  return (
    <div class="page narrow">
      <h1>Fleet</h1>
      <Attention source={source} all={parameters.problems === "all"} />
      <div class="period" hidden={!source.live}>
        <span class="muted">Period</span>
        <Switch label="Period" options={PERIODS} value={max_age ?? ""} onChoose={(to) => amend({ max_age: to })} />
      </div>
      <Remote source={source} subject={link("fleet", { max_age, label })} detail={rowCount()} pollMs={HISTORY_POLL_MS}
              load={() => source.fleet({ max_age, label }, rowCount())} view={(fleet) => view(fleet, parameters)} />
    </div>
  );
}
