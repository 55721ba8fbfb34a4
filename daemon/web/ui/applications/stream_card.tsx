import { h } from "preact";
import type { Batch, Stream } from "../data/chart_types";
import { bytes, count, duration, Format } from "../format";
import { LegendKey, Marks, Plot, TimeAxis } from "../parts/plot";

interface Line {
  name: string;
  of: (batch: Batch) => number | null;
}

interface Panel {
  title: string;
  format: Format;
  lines: Line[];
}

const BACKLOG_FORMATS = { offsets: count, bytes, ms: duration };

// Few sources report a backlog, and only a query on event time has a watermark. The rates are always there.
function panelsOf({ batches, backlog_unit: unit }: Stream): Panel[] {
  const panel = (title: string, format: Format, of: Line["of"]) => ({ title, format, lines: [{ name: "", of }] });
  const lag = unit
    ? panel(`Lag: ${unit === "ms" ? "time" : unit} behind the source`, BACKLOG_FORMATS[unit], (batch) => batch.backlog)
    : panel("Lag: age of the watermark", duration, (batch) => batch.watermark_lag_ms);
  const rates: Line[] = [{ name: "arriving", of: (batch) => batch.input_rate },
                         { name: "processed", of: (batch) => batch.processing_rate }];
  return [
    panel("Batch time", duration, (batch) => batch.duration_ms),
    lag,
    { title: "Rows a second", format: count, lines: rates },
    ...(batches.some(({ state_rows }) => state_rows > 0) ? [
      panel("State: rows", count, (batch) => batch.state_rows),
      panel("State: memory", bytes, (batch) => batch.state_bytes),
    ] : []),
  ].filter(({ lines }) => lines.some(({ of }) => batches.some((batch) => of(batch) !== null)));
}

function LineChart({ panel: { title, format, lines }, batches, totalMs }:
                     { panel: Panel; batches: Batch[]; totalMs: number }) {
  const top = 1.05 * Math.max(1, ...lines.flatMap(({ of }) => batches.map((batch) => of(batch) ?? 0)));
  const x = (batch: Batch | undefined) => (batch ? Math.max(0, batch.start_ms + batch.duration_ms) / totalMs : 1);
  const points = ({ of }: Line) =>
    batches.flatMap((batch) => (of(batch) === null ? [] : [`${x(batch)} ${(of(batch) ?? 0) / top}`]));
  const figures = (batch: Batch | undefined) => lines.flatMap(({ name, of }) => {
    const value = batch ? of(batch) : null;
    return value === null ? [] : [`${format(value)} ${name}`.trim()];
  }).join(", ");
  const latest = batches[batches.length - 1];
  return (
    <figure>
      <figcaption>
        <h3>{title}</h3>
        {lines.length > 1
          ? <div class="legend">{lines.map(({ name }, at) => <LegendKey kind={`line-${at}`}>{name}</LegendKey>)}</div>
          : figures(latest) && <small>last point <b>{figures(latest)}</b></small>}
      </figcaption>
      <div class="tracks">
        <Plot label={`${title}, ending at ${figures(latest)}`} top={top} format={format}>
          <Marks>
            {lines.map((line, at) => <path class={`curve line-${at}`} d={`M${points(line).join("L")}h0`} />)}
            {batches.map((batch, at) =>
              <rect class="probe" x={x(batch)} width={Math.max(0, x(batches[at + 1]) - x(batch))} height="1">
                <title>{figures(batch)}, in the batch that began at {duration(Math.max(0, batch.start_ms))}</title>
              </rect>)}
          </Marks>
        </Plot>
        <TimeAxis totalMs={totalMs} />
      </div>
    </figure>
  );
}

export function StreamCard({ stream }: { stream: Stream }) {
  const { name, id, batch_count, stride, batches } = stream;
  const totalMs = Math.max(1, ...batches.map(({ start_ms, duration_ms }) => start_ms + duration_ms));
  return (
    <section class="card stream">
      <header>
        <h2>Stream <code>{name || id}</code></h2>
        <small>
          {count(batch_count)} {batch_count === 1 ? "batch" : "batches"}
          {stride > 1 && `; the slowest of every ${count(stride)} is drawn`}
        </small>
      </header>
      <div class="panels">
        {panelsOf(stream).map((panel) => <LineChart panel={panel} batches={batches} totalMs={totalMs} />)}
      </div>
    </section>
  );
}
