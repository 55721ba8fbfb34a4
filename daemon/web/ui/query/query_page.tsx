import { h } from "preact";
import { Gone, Source } from "../data/source";
import type { Query, Stage } from "../data/types";
import { bytes, count, date, duration } from "../format";
import { StatusBadge } from "../parts/badges";
import { classes } from "../parts/classes";
import { CopyButton } from "../parts/copy_button";
import { Figures, HistoryLink } from "../parts/figures";
import { Banner } from "../parts/notice";
import { Prose } from "../parts/prose";
import { Failure, Remote } from "../parts/remote";
import { stageSpan, Timeline } from "../parts/timeline";
import { Plan, planOf } from "../plan/plan";
import { PlanPanel } from "../plan/plan_panel";
import { link, Route, setTitle } from "../route";
import { applicationName, isAbout, queryName, stageKey, statusWithin, worstSeverity } from "../words";
import { FindingCard } from "./finding_card";
import { mainNode, Selection, selectionOf, selectStage } from "./selection";
import { StageCard } from "./stage_card";

const LONGEST_TITLE = 80;

function Head({ query }: { query: Query }) {
  const { application, description } = query;
  const started = application.started_at && new Date(Date.parse(application.started_at) + query.start_ms).toJSON();
  return (
    <header class="page-head">
      <div class="title">
        <p class="crumbs">
          <a href={link("application", { application: application.key })}>{applicationName(application)}</a>
          <span>{queryName(query)}{query.batch !== null && `, batch ${query.batch}`}</span>
        </p>
        <h1>
          <span title={description}>{description || queryName(query)}</span>
          <StatusBadge status={statusWithin(application, query.status)} />
        </h1>
      </div>
      <Figures figures={[
        ["Duration", duration(query.duration_ms)],
        ["Shuffle", query.shuffle_bytes && bytes(query.shuffle_bytes)],
        ["Spill", query.spill_bytes && bytes(query.spill_bytes)],
        ["Started", started && date(started)],
      ]} />
      <HistoryLink url={query.history_url} />
    </header>
  );
}

function Stages({ query, plan, selection }: { query: Query; plan: Plan; selection: Selection }) {
  const about = (stage: Stage) => {
    const node = mainNode(plan, stage);
    return node?.role === "scan" ? `${node.operator} ${node.detail}` : node?.operator ?? stage.name;
  };
  const spans = query.stages.map((stage) => ({
    ...stageSpan(stage),
    about: about(stage),
    severity: worstSeverity(query.findings.filter((finding) => isAbout(finding, stage))),
    selected: stage === selection.stage,
    onOpen: () => selectStage(stageKey(stage)),
  }));
  return (
    <section class="card stages">
      <header><h2>Where the time went</h2></header>
      <Timeline spans={spans} label="Stages" startMs={query.start_ms} durationMs={query.duration_ms} height={76} />
    </section>
  );
}

function AdaptiveChanges({ query: { adaptive_changes: changes, exchanges } }: { query: Query }) {
  return (
    <section class="card">
      <header><h2>What AQE changed</h2><small>{exchanges}</small></header>
      {changes?.length
        ? <ul class="notes">{changes.map((change) => <li><Prose text={change} /></li>)}</ul>
        : <p class="muted">Nothing: {changes ? "joins and shuffle reads ran as first planned" : "it was not used"}.</p>}
    </section>
  );
}

function Description({ text }: { text: string }) {
  return (
    <section class="card">
      <header><h2>Description</h2><CopyButton label="Copy" text={text} /></header>
      <pre tabIndex={0}>{text}</pre>
    </section>
  );
}

function whyNoPlan({ id, omitted_nodes }: Query): string {
  return omitted_nodes
    ? `This plan has ${count(omitted_nodes)} nodes, too many to draw. \`sparkwatch plan\` prints it.`
    : `The log has no SQL plan for this ${id === null ? "job" : "query"}.`;
}

function view(query: Query, parameters: Route["parameters"]) {
  const plan = planOf(query);
  const selection = selectionOf(query, plan, parameters);
  const planned = plan.nodes.length > 0;
  const { stage, finding } = selection;
  const tasks = stage && <StageCard stages={query.stages} stage={stage} finding={finding} />;
  setTitle(`${queryName(query)} of ${applicationName(query.application)}`);
  return (
    <div class="page">
      <Head query={query} />
      {parameters.finding && parameters.finding !== finding?.id &&
        <Banner text="The finding in this link was withdrawn once more was known, or has expired." />}
      <div key="columns" class={classes("columns", parameters.view === "both" && "wide", !planned && "planless")}>
        <div class="diagnosis">
          <FindingCard query={query} finding={finding} plan={plan} />
          {planned && tasks}
          {planned && <AdaptiveChanges query={query} />}
          {query.description.length > LONGEST_TITLE && <Description text={query.description} />}
        </div>
        <div class="picture">
          {query.stages.length > 0 && <Stages query={query} plan={plan} selection={selection} />}
          {planned ? <PlanPanel key="plan" plan={plan} selection={selection} parameters={parameters} /> : tasks}
          {!planned && <p class="no-plan"><Prose text={whyNoPlan(query)} /></p>}
        </div>
      </div>
    </div>
  );
}

export function QueryPage({ source, parameters }: { source: Source; parameters: Route["parameters"] }) {
  const { application, query, finding } = parameters;
  const failed = (error: Error) => (
    <div class="page narrow">
      {error instanceof Gone && error.finding && <FindingCard finding={error.finding} />}
      <Failure source={source} error={error}>
        <a href={link("application", { application })}>See its application</a>
      </Failure>
    </div>
  );
  return <Remote source={source} subject={link("query", { application, query })} detail={finding} failed={failed}
                 load={() => source.query({ application, query, finding })}
                 view={(answer) => view(answer, parameters)} />;
}
