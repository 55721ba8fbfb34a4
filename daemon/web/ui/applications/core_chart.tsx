import { h } from "preact";
import type { CoreSeries } from "../data/chart_types";
import { count, duration, sum } from "../format";
import { LegendKey, Marks, Plot } from "../parts/plot";
import { LEAST_NAMED, PART_NAMES } from "./core_parts";

const BOTTOM_UP = ["busy", "scheduling", "tail", "few_tasks", "driver", "no_job"];

function layersOf({ centicores }: CoreSeries) {
  return BOTTOM_UP.filter((part) => part in centicores)
    .map((part) => ({ part, cores: (centicores[part] ?? []).map((each) => each / 100) }));
}

export function CoreLegend({ series }: { series: CoreSeries }) {
  const layers = layersOf(series);
  const least = LEAST_NAMED * sum(layers.flatMap(({ cores }) => cores));
  const named = layers.filter(({ cores }) => sum(cores) >= least).map(({ part }) => part);
  return (
    <div class="legend">
      {named.map((part) =>
        <LegendKey kind={`part-${part}`}>{part !== "busy" && "idle: "}{PART_NAMES[part]}</LegendKey>)}
    </div>
  );
}

// The cores that the run held, stacked by what they were doing.
export function CoreChart({ series, totalMs }: { series: CoreSeries; totalMs: number }) {
  const layers = layersOf(series);
  const steps = (layers[0]?.cores ?? []).map((_, step) => ({
    from: series.start_ms + step * series.step_ms,
    to: Math.min(series.start_ms + (step + 1) * series.step_ms, series.end_ms),
    parts: layers.map(({ cores }) => cores[step] ?? 0),
  }));
  const top = Math.max(1, ...steps.map(({ parts }) => Math.ceil(sum(parts) - 0.05)));
  // Each layer reaches down to the axis, and the lower ones are drawn over it, so that no seams show.
  const area = (layer: number) => `M${series.start_ms / totalMs} 0${steps.map(({ to, parts }) =>
    `V${Math.min(1, sum(parts.slice(0, layer + 1)) / top)}H${to / totalMs}`).join("")}V0`;
  const describe = ({ from, to, parts }: typeof steps[number]) => [
    `Mean cores from ${duration(Math.max(0, from))} to ${duration(to)}`,
    ...layers.flatMap(({ part }, layer) => (parts[layer] ? [`${count(parts[layer] ?? 0)} ${PART_NAMES[part]}`] : [])),
  ].join("\n");
  return (
    <Plot label={`Up to ${count(top)} cores over ${duration(totalMs)}`} top={top} format={count} kind="core-chart">
      <Marks>
        {layers.map(({ part }, layer) => <path class={`area part-${part}`} d={area(layer)} />).reverse()}
        {steps.map((step) =>
          <rect class="probe" x={step.from / totalMs} width={(step.to - step.from) / totalMs} height="1">
            <title>{describe(step)}</title>
          </rect>)}
      </Marks>
    </Plot>
  );
}
