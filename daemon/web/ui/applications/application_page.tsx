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
import { FindingCard } from "../query/finding_card";
import { amend, link, Route, setTitle } from "../route";
import { applicationName, runId, statusWithin } from "../words";
import { AccountCard } from "./account_card";
import { PathCard } from "./path_card";
import { inOrder, QueryOrder, QueryTable } from "./query_table";
import { StreamCard } from "./stream_card";
import { TimeCard } from "./time_card";
import { Verdict } from "./verdict";

const ORDERS: Options<QueryOrder> = [["duration", "Slowest"], ["lost", "Most lost"], ["start", "In order"]];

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
  const { application, charts } = detail;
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
      {charts?.streams.map((stream) => <StreamCard stream={stream} />)}
      {!!charts?.streams.length && charts.streams.length < charts.stream_count &&
        <small>Of its {count(charts.stream_count)} streams, {charts.streams.length} are drawn.</small>}
      <TimeCard detail={detail} />
      <RunFindings findings={detail.findings.filter(({ query_key }) => query_key === null)}
                   chosen={parameters.finding} />
      <PathCard detail={detail} />
      {application.account.allocated_core_seconds > 0 && <AccountCard account={application.account} />}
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
