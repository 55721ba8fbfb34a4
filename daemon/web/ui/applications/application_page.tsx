import { Component, h } from "preact";
import type { Source } from "../data/source";
import type { ApplicationDetail, Finding } from "../data/types";
import { count, date, duration, lost } from "../format";
import { StatusBadge } from "../parts/badges";
import { Options, Switch } from "../parts/choice";
import { Figures, HistoryLink } from "../parts/figures";
import { Banner } from "../parts/notice";
import { sentence } from "../parts/prose";
import { Remote } from "../parts/remote";
import { Span, Timeline } from "../parts/timeline";
import { FindingCard } from "../query/finding_card";
import { amend, link, Route, setTitle } from "../route";
import { applicationName, queryName, runId, stageKey, statusWithin, worstSeverity } from "../words";
import { AccountCard } from "./account_card";
import { inOrder, QueryOrder, QueryTable } from "./query_table";
import { Verdict } from "./verdict";

const ORDERS: Options<QueryOrder> = [["duration", "Slowest"], ["lost", "Most lost"], ["start", "In order"]];

function spansOf({ application, queries, stages, findings }: ApplicationDetail): Span[] {
  const queryByKey = new Map(queries.map((query) => [query.key, query]));
  return stages.map((stage) => {
    const query = queryByKey.get(stage.query_key);
    const own = findings.filter((finding) => finding.query_key !== null && finding.stage_ids.includes(stage.id));
    const finding = own.find(({ query_key }) => query_key === stage.query_key)?.id;
    const to = { application: application.key, query: query?.key, finding, stage: stageKey(stage) };
    return {
      stage,
      about: query ? `${queryName(query)}: ${query.description}` : stage.name,
      severity: worstSeverity(own),
      onOpen: query?.kept ? () => location.assign(link("query", to)) : undefined,
    };
  });
}

// The findings about the run as a whole. A link to one scrolls to it.
class RunFindings extends Component<{ findings: Finding[]; chosen: string | undefined }, object> {
  override componentDidMount() {
    // After the page has gone to its top.
    requestAnimationFrame(() => this.reveal());
  }

  override componentDidUpdate(previous: { chosen: string | undefined }) {
    if (previous.chosen !== this.props.chosen) this.reveal();
  }

  private reveal() {
    const { findings, chosen } = this.props;
    this.base?.children[findings.findIndex(({ id }) => id === chosen)]?.scrollIntoView({ block: "nearest" });
  }

  render() {
    return <div class="run-findings">{this.props.findings.map((finding) => <FindingCard finding={finding} />)}</div>;
  }
}

function view(detail: ApplicationDetail, parameters: Route["parameters"]) {
  const order = ORDERS.find(([each]) => each === parameters.order)?.[0] ?? "duration";
  const { application, stages } = detail;
  const queries = detail.queries.map((query) => ({ ...query, status: statusWithin(application, query.status) }));
  const partial = queries.length < application.query_count;
  const name = applicationName(application);
  setTitle(name);
  return (
    <div class="page narrow">
      <header class="page-head">
        <div class="title">
          <p class="crumbs">
            <a href={link("job", { job: application.job_key })}>{application.app_name || "Its job"}</a>
            <span>{runId(application)}</span>
          </p>
          <h1><span title={name}>{name}</span><StatusBadge status={application.status} /></h1>
        </div>
        <Figures figures={[
          ["Duration", duration(application.duration_ms)],
          ["Lost", application.lost_seconds && lost(application.lost_seconds)],
          ["Started", application.started_at && date(application.started_at)],
          ["User", application.user],
          ["Spark", application.spark_version],
        ]} />
        <HistoryLink url={application.history_url} />
      </header>
      {application.gaps.map((gap) => <Banner text={sentence(gap)} />)}
      <Verdict detail={detail} />
      {application.account.allocated_core_seconds > 0 && <AccountCard account={application.account} />}
      <RunFindings findings={detail.findings.filter(({ query_key }) => query_key === null)}
                   chosen={parameters.finding} />
      {stages.length > 0 && (
        <section class="card" key="stages">
          <header><h2>Stages</h2>{partial && <small>of the queries below</small>}</header>
          <Timeline spans={spansOf(detail)} startMs={0} durationMs={application.duration_ms} height={180} />
        </section>
      )}
      <section class="card flush" key="queries">
        <header>
          <h2>Queries</h2>
          <small>{partial && `${count(queries.length)} of `}{count(application.query_count)}</small>
          <Switch label="Order" options={ORDERS} value={order} onChoose={(to) => amend({ order: to })} />
        </header>
        {queries.length
          ? <QueryTable application={application.key} queries={inOrder(queries, order)} findings={detail.findings} />
          : application.status !== "running" && <p class="empty">None.</p>}
        {application.status === "running" && <p class="empty">A query appears here when it ends or has a finding.</p>}
      </section>
    </div>
  );
}

export function ApplicationPage({ source, parameters }: { source: Source; parameters: Route["parameters"] }) {
  const { application } = parameters;
  return <Remote source={source} subject={link("application", { application })}
                 load={() => source.application({ application })} view={(detail) => view(detail, parameters)} />;
}
