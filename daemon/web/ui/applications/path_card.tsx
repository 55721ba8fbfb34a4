import { h } from "preact";
import type { ApplicationDetail } from "../data/types";
import { counted, duration, percent } from "../format";
import { Bar } from "../parts/figures";
import { criticalSpans } from "./run_spans";

const LISTED_STAGES = 4;

export function PathCard({ detail }: { detail: ApplicationDetail }) {
  const { application, charts } = detail;
  if (!charts?.critical_path.stage_count || charts.stream_count) return null;
  const { stage_count, stage_ms } = charts.critical_path;
  // The path of a run that is still going is as of its latest review.
  const totalMs = Math.max(stage_ms, application.status === "running" ? charts.cores.end_ms : application.duration_ms);
  const listed = criticalSpans(detail).slice(0, LISTED_STAGES);
  const restMs = listed.reduce((left, { duration_ms }) => left - duration_ms, stage_ms);
  const row = (name: JSX.Element | null, about: string, ms: number, kind = "") => (
    <tr>
      <td class="name"><div>{name}<span class="description muted" title={about}>{about}</span></div></td>
      <td class="number">{duration(ms)}</td>
      <td class="chart optional"><Bar share={ms / totalMs} kind={kind} /></td>
      <td class="number">{percent(ms / totalMs)}</td>
    </tr>
  );
  return (
    <section class="card flush critical-path">
      <header><h2>Critical path</h2><small>what the end of the run waited for, one after another</small></header>
      <table class="list">
        <tbody>
          {listed.map(({ name, about, href, duration_ms, severity }) =>
            row(href ? <a href={href}>{name}</a> : <b>{name}</b>, about, duration_ms, severity))}
          {stage_count > listed.length && row(null, counted(stage_count - listed.length, "shorter stage"), restMs)}
          {totalMs > stage_ms && row(null, "Start-up, the driver and pauses", totalMs - stage_ms)}
        </tbody>
      </table>
    </section>
  );
}
