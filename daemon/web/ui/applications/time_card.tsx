import { h } from "preact";
import type { ApplicationDetail } from "../data/types";
import { count } from "../format";
import { TimeAxis } from "../parts/plot";
import { endOf, Lanes, Span } from "../parts/timeline";
import { CoreChart, CoreLegend } from "./core_chart";
import { criticalSpans, querySpans, stageSpans } from "./run_spans";

// The cores, the queries and the stages on one time axis.
export function TimeCard({ detail }: { detail: ApplicationDetail }) {
  const { application, charts } = detail;
  const [queries, stages] = [querySpans(detail), stageSpans(detail)];
  const cores = charts && Object.keys(charts.cores.centicores).length > 0 ? charts.cores : undefined;
  if (!cores && !stages.length) return null;
  const critical = charts?.stream_count ? [] : criticalSpans(detail);
  const others = stages.filter((stage) => !critical.some(({ key }) => key === stage.key));
  const totalMs = Math.max(1, application.duration_ms, cores?.end_ms ?? 0, ...[...queries, ...stages].map(endOf));
  const partial = queries.length < application.query_count;
  const track = (kind: string, title: string, spans: Span[], height: number, note: string | false) => (
    <div class={`track ${kind}`} key={kind} hidden={!spans.length}>
      <h3>{title} <small>{note}</small></h3>
      <Lanes spans={spans} label={title} startMs={0} durationMs={totalMs} height={height} />
    </div>
  );
  return (
    <section class="card over-time">
      <header><h2>Cores over time</h2>{cores && <CoreLegend series={cores} />}</header>
      <div class="tracks">
        <TimeAxis totalMs={totalMs} />
        {cores && <CoreChart series={cores} totalMs={totalMs} />}
        {track("of-queries", "Queries", queries, 52,
               partial && `the slowest and those with findings, ${count(queries.length)} in all`)}
        {track("of-path", "Critical path", critical, 26,
               critical.length < (charts?.critical_path.stage_count ?? 0) && `its ${critical.length} longest stages`)}
        {track("of-stages", critical.length ? "Other stages" : "Stages", others, critical.length ? 60 : 130,
               partial && "of those queries")}
      </div>
    </section>
  );
}
