import { h } from "preact";
import type { Source } from "../data/source";
import type { ApplicationDetail } from "../data/types";
import { FindingList } from "../findings/finding_list";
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
import { queryName, stageKey, worstSeverity } from "../words";
import { inOrder, QueryOrder, QueryTable } from "./query_table";

const LISTED_FINDINGS = 3;
const ORDERS: Options<QueryOrder> = [["duration", "Slowest"], ["lost", "Most lost"], ["start", "In order"]];

function spansOf({ application, queries, stages, findings }: ApplicationDetail): Span[] {
  const queryByKey = new Map(queries.map((query) => [query.key, query]));
  return stages.map((stage) => {
    const query = queryByKey.get(stage.query_key);
    const own = findings.filter((finding) => finding.query_key === query?.key && finding.stage_ids.includes(stage.id));
    const to = { application: application.key, query: query?.key, finding: own[0]?.id, stage: stageKey(stage) };
    return {
      stage,
      about: query ? `${queryName(query)}: ${query.description}` : stage.name,
      severity: worstSeverity(own),
      onOpen: query?.kept ? () => location.assign(link("query", to)) : undefined,
    };
  });
}

function Findings({ detail: { application, findings } }: { detail: ApplicationDetail }) {
  const ofQueries = findings.filter(({ query_key }) => query_key !== null);
  const total = Object.values(application.finding_counts).reduce((sum, each) => sum + each);
  return (
    <section class="card flush">
      <header>
        <h2>{total > LISTED_FINDINGS ? "Worst findings" : "Findings"}</h2>
        <span class="links">
          {total > LISTED_FINDINGS &&
            <a href={link("findings", { application_id: application.id })}>See all {count(total)}</a>}
          <a href={link("findings", { app_name: application.app_name })}>From every run of this job</a>
        </span>
      </header>
      {ofQueries.length
        ? <FindingList findings={ofQueries.slice(0, LISTED_FINDINGS)} alone />
        : <p class="empty">None{total > 0 && " in its queries"}{application.status === "running" && " so far"}.</p>}
    </section>
  );
}

function view(detail: ApplicationDetail, order: QueryOrder) {
  const { application, queries, stages } = detail;
  const partial = queries.length < application.query_count;
  setTitle(application.name);
  return (
    <div class="page narrow">
      <header class="page-head">
        <div class="title">
          <p class="crumbs">
            <a href={link("applications")}>Applications</a>
            <span>{application.id}{application.attempt && `, attempt ${application.attempt}`}</span>
          </p>
          <h1><span title={application.name}>{application.name}</span><StatusBadge status={application.status} /></h1>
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
      {application.gaps.map((gap) => <Banner>{sentence(gap)}</Banner>)}
      {detail.findings.filter(({ query_key }) => query_key === null)
        .map((finding) => <FindingCard finding={finding} />)}
      <Findings detail={detail} />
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
          ? <QueryTable application={application.key} queries={inOrder(queries, order)} />
          : application.status !== "running" && <p class="empty">None.</p>}
        {application.status === "running" && <p class="empty">A query appears here when it ends or has a finding.</p>}
      </section>
    </div>
  );
}

export function ApplicationPage({ source, parameters }: { source: Source; parameters: Route["parameters"] }) {
  const order = ORDERS.find(([each]) => each === parameters.order)?.[0] ?? "duration";
  return <Remote source={source} request="" load={() => source.application({ application: parameters.application })}
                 view={(detail) => view(detail, order)} />;
}
