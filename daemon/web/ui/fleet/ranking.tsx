import { h } from "preact";
import type { Fleet, Job, Team, Totals } from "../data/fleet_types";
import { coreTime, count, counted, day, duration, percent } from "../format";
import { share } from "../parts/plot";
import { findingName } from "../words";
import { held, recoverable } from "./totals";

const PERIOD_NAMES: Record<number, string> = { 2: "2 hours", 24: "day", 168: "week", 672: "4 weeks" };

function periodName({ period_seconds }: Fleet): string {
  return PERIOD_NAMES[period_seconds / 3600] ?? duration(period_seconds * 1000);
}

// Each row has its own scale, since this shows its course and not its size.
function Trend({ fleet, totals }: { fleet: Fleet; totals: Totals }) {
  const { allocated_core_seconds: allocated, lost_core_seconds: lost } = totals.by_period;
  const endOf = (period: number) =>
    Date.parse(fleet.periods_end_at) - (allocated.length - 1 - period) * fleet.period_seconds * 1000;
  const column = (seconds: number, period: number) => (
    <span style={{ height: share(seconds, Math.max(...allocated)) }}
          title={`The ${periodName(fleet)} up to ${day(endOf(period))}: ${coreTime(seconds)} held, ` +
            `${coreTime(lost[period] ?? 0)} recoverable`}>
      <i style={{ height: share(lost[period] ?? 0, seconds) }} />
    </span>
  );
  return <span class="trend" role="img" aria-label={`Core time by ${periodName(fleet)}`}>{allocated.map(column)}</span>;
}

interface Props<Row> {
  fleet: Fleet;
  title: string;
  rows: Row[];
  name: (row: Row) => JSX.Element;
}

export function Ranking<Row extends Job | Team>({ fleet, title, rows, name }: Props<Row>) {
  const hasTrend = fleet.by_period.allocated_core_seconds.length > 1;
  const line = (row: Row) => (
    <tr>
      <td class="name">
        {name(row)}
        {row.top_fix && <small>{findingName(row.top_fix.finding)}, in {counted(row.top_fix.run_count, "run")}</small>}
      </td>
      <td class="number optional">{count(row.run_count)}</td>
      {hasTrend && <td class="optional"><Trend fleet={fleet} totals={row} /></td>}
      <td class="number optional">{held(row)}</td>
      <td class="number">
        <b>{recoverable(row)}</b>
        {row.lost_core_seconds > 0 &&
          <small>{percent(row.lost_core_seconds / row.allocated_core_seconds)} of held</small>}
      </td>
    </tr>
  );
  return (
    <table class="list ranking">
      <thead>
        <tr>
          <th>{title}</th><th class="number optional">Runs</th>
          {hasTrend && <th class="optional">Each {periodName(fleet)}</th>}
          <th class="number optional">{hasTrend && <i class="swatch" />} Held</th>
          <th class="number">{hasTrend && <i class="swatch lost" />} Recoverable</th>
        </tr>
      </thead>
      <tbody>{rows.map(line)}</tbody>
    </table>
  );
}
