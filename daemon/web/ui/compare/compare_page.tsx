import { h } from "preact";
import type { Comparison } from "../data/comparison_types";
import type { JobDetail, JobRun } from "../data/fleet_types";
import { Gone, Source } from "../data/source";
import { comparing, runLink, runOptions } from "../fleet/runs";
import { HISTORY_POLL_MS } from "../fleet/totals";
import { coreTime, count, duration, percent } from "../format";
import { Menu } from "../parts/choice";
import { Banner, Notice } from "../parts/notice";
import { sentence } from "../parts/prose";
import { Failure, Remote } from "../parts/remote";
import { amend, link, Route, setTitle } from "../route";
import { jobName, runId } from "../words";
import { MeasureTable, Row, rowsOf } from "./measures";
import { ChangeLine, findingLine, hasNews, QueryCard } from "./query_change";

const LISTED_QUERIES = 30;
const LEAST_SAID = 0.05;
const ENDINGS = { running: "is still running", failed: "failed", unfinished: "has no end" };

type Pair = [before: JobRun, after: JobRun];

function headline([before, after]: Pair): string {
  if (after.status !== "completed") return `The second run ${ENDINGS[after.status]}.`;
  if (before.status !== "completed") return `The first run ${ENDINGS[before.status]}, and the second completed.`;
  const change = after.duration_ms - before.duration_ms;
  const share = Math.abs(change) / Math.max(1, before.duration_ms);
  if (share < LEAST_SAID) return "The two runs took about as long.";
  return `The second run took ${duration(Math.abs(change))} ${change > 0 ? "more" : "less"} (${percent(share)}).`;
}

// The job's own list has the first figures of any two runs.
function Totals({ pair, comparison }: { pair: Pair; comparison?: Comparison }) {
  const [before, after] = pair;
  const more = Object.keys(comparison?.after.totals ?? {}).filter((key) => key !== "time_ms");
  const rows: Row[] = [
    ["Duration", duration, before.duration_ms, after.duration_ms],
    ["Held", coreTime, before.allocated_core_seconds, after.allocated_core_seconds],
    ["Recoverable", coreTime, before.lost_core_seconds, after.lost_core_seconds],
    ...rowsOf(more, comparison?.before.totals ?? {}, comparison?.after.totals ?? {}),
  ];
  return (
    <section class="card totals">
      <p class="headline">{headline(pair)}</p>
      <MeasureTable rows={rows} whole={pair.every(({ status }) => status === "completed")} />
    </section>
  );
}

function differences(pair: Pair, comparison: Comparison) {
  const { before, after, setting_changes, findings, queries } = comparison;
  const gaps = Object.entries({ Before: before, After: after }).flatMap(([name, { applications }]) =>
    applications.flatMap((run) => run.gaps.map((gap) => `${name}: ${gap}`)));
  const changed = queries.filter(hasNews);
  const same = queries.length - changed.length;
  return (
    <div class="stack">
      <Totals pair={pair} comparison={comparison} />
      {gaps.map((gap) => <Banner text={gap} />)}
      {setting_changes.length > 0 && (
        <section class="card settings">
          <header><h2>Settings that changed</h2></header>
          <ul class="changes">
            {setting_changes.map((change) =>
              <ChangeLine subject={`\`${change.key}\``} change={change} absent="not set" />)}
          </ul>
        </section>
      )}
      {findings.length > 0 && (
        <section class="card">
          <header><h2>The whole run</h2></header>
          <ul class="changes">{findings.map(findingLine)}</ul>
        </section>
      )}
      {changed.slice(0, LISTED_QUERIES).map((query) => <QueryCard query={query} />)}
      <p class="muted rest">
        {changed.length > LISTED_QUERIES && `${count(changed.length - LISTED_QUERIES)} more changed by less. `}
        {same > 0 && `${count(same)} of ${count(queries.length)} queries showed no change that matters.`}
      </p>
    </div>
  );
}

function view(source: Source, job: JobDetail, { before, after }: Route["parameters"]) {
  const [earlier, later] = [before, after].map((wanted) => job.runs.find(({ key }) => key === wanted));
  const back = <a href={link("job", { job: job.key })}>{jobName(job)}</a>;
  if (!earlier || !later) return <Notice title="These runs are not among the job's latest"><p>See {back}</p></Notice>;
  const pair: Pair = [earlier, later];
  const chooser = (name: string, run: JobRun, other: JobRun) => (
    <div class="card side">
      <header><h2>{name}</h2><small>{runId(run)}</small>{run.kept && <a href={runLink(run)}>Open</a>}</header>
      <Menu label={name} options={runOptions(job).filter(([key]) => key !== other.key)} value={run.key}
            onChoose={(to) => amend(comparing(job, to, other.key))} />
    </div>
  );
  const failed = (error: Error) => (error instanceof Gone
    ? <div class="stack"><Totals pair={pair} /><Banner text={sentence(error.message)} /></div>
    : <Failure source={source} error={error} />);
  setTitle(`Two runs of ${jobName(job)}`);
  return (
    <div class="page narrow">
      <header class="page-head">
        <div class="title"><p class="crumbs">{back}<span>Compare</span></p><h1><span>Two runs compared</span></h1></div>
      </header>
      <div class="sides">{chooser("Before", earlier, later)}{chooser("After", later, earlier)}</div>
      <Remote source={source} subject={link("compare", { before, after })} pollMs={HISTORY_POLL_MS} failed={failed}
              load={() => source.compare({ before, after })} view={(answer) => differences(pair, answer)} />
    </div>
  );
}

export function ComparePage({ source, parameters }: { source: Source; parameters: Route["parameters"] }) {
  const { job } = parameters;
  return <Remote source={source} subject={link("job", { job })} pollMs={HISTORY_POLL_MS}
                 load={() => source.job({ job })} view={(detail) => view(source, detail, parameters)} />;
}
