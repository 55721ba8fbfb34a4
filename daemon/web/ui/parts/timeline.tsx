import { h } from "preact";
import type { Severity, StageRow } from "../data/types";
import { counted, duration } from "../format";
import { stageName } from "../words";
import { classes } from "./classes";
import { Measured } from "./measured";
import { ticks } from "./ticks";

const LANE = { tallest: 26, shortest: 4, labelled: 16 };
const NARROWEST_BAR = 2;

export interface Span {
  stage: StageRow;
  about: string;
  severity: Severity | undefined;
  selected?: boolean;
  onOpen?: () => void;
}

interface Props {
  spans: Span[];
  startMs: number;
  durationMs: number;
  height: number; // that the lanes share
}

// Stages that ran at the same time go in different lanes.
function lanesOf(spans: Span[]): Span[][] {
  const lanes: Span[][] = [];
  for (const span of [...spans].sort((left, right) => left.stage.start_ms - right.stage.start_ms)) {
    const free = lanes.find((lane) =>
      lane.slice(-1).every(({ stage }) => stage.start_ms + stage.duration_ms <= span.stage.start_ms));
    if (free) free.push(span);
    else lanes.push([span]);
  }
  return lanes;
}

function chart({ spans, startMs, durationMs, height }: Props, width: number) {
  const total = Math.max(1, durationMs, ...spans.map(({ stage }) => stage.start_ms + stage.duration_ms - startMs));
  const x = (ms: number) => (ms / total) * (width - NARROWEST_BAR);
  const lanes = lanesOf(spans);
  const pitch = Math.max(LANE.shortest, Math.min(LANE.tallest, Math.floor(height / lanes.length)));

  const bar = ({ stage, about, severity, selected, onOpen }: Span, lane: number) => {
    const length = Math.max(NARROWEST_BAR, x(stage.duration_ms) - 1);
    const name = `${stageName(stage)} · ${duration(stage.duration_ms)}`;
    const label = length > 120 ? `${name} · ${about}` : length > 28 ? String(stage.id) : "";
    return (
      <div
        key={`${stage.query_key} ${stage.id} ${stage.attempt}`}
        class={classes("span", severity, stage.status, selected && "selected", onOpen && "opens")}
        style={{ left: x(Math.max(0, stage.start_ms - startMs)), width: length, top: lane * pitch,
                 height: pitch - (pitch < LANE.labelled ? 1 : 3) }}
        title={`${name} · ${counted(stage.task_count, "task")} · ${stage.status}\n${about}`}
        onClick={onOpen}
      >
        {pitch >= LANE.labelled && label && <span>{label}</span>}
      </div>
    );
  };
  return (
    <div class="timeline" role="img" aria-label={`${counted(spans.length, "stage")} over ${duration(total)}`}>
      <div class="axis">
        {ticks(total, width / 80, duration).map(({ value, label }) =>
          <span key={label} style={{ left: x(value) }}>{x(value) < width - 44 && label}</span>)}
      </div>
      <div class="lanes" style={{ height: lanes.length * pitch }}>
        {lanes.map((lane, number) => lane.map((span) => bar(span, number)))}
      </div>
    </div>
  );
}

export function Timeline(props: Props) {
  return <Measured view={(width) => chart(props, width)} />;
}
