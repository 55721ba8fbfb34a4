import { h } from "preact";
import type { Severity, StageRow } from "../data/types";
import { counted, duration } from "../format";
import { stageName } from "../words";
import { classes } from "./classes";
import { lanesOf } from "./lanes";
import { Measured } from "./measured";
import { ticks } from "./ticks";

const LANE = { tallest: 26, labelled: 18, thin: 6, thinnest: 3 };
const LABELLED_BAR = 70;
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
  height: number; // that the labelled lanes share
}

function chart({ spans, startMs, durationMs, height }: Props, width: number) {
  const total = Math.max(1, durationMs, ...spans.map(({ stage }) => stage.start_ms + stage.duration_ms - startMs));
  const x = (ms: number) => (ms / total) * (width - NARROWEST_BAR);
  // As a share, so that the chart also fits the width of paper.
  const across = (pixels: number) => `${100 * pixels / width}%`;
  const lanes = lanesOf(spans);
  // Lanes with long stages get room for labels, as far as the height allows, and the others are thin.
  const long = lanes.filter(([first]) => first && x(first.stage.duration_ms) >= LABELLED_BAR).length;
  const tall = Math.min(Math.max(1, long), Math.floor(height / LANE.labelled));
  const tallPitch = Math.min(LANE.tallest, Math.floor(height / tall));
  const thinPitch = lanes.length - tall > 8 ? LANE.thinnest : LANE.thin;
  const top = (lane: number) => Math.min(lane, tall) * tallPitch + Math.max(0, lane - tall) * thinPitch;

  const bar = ({ stage, about, severity, selected, onOpen }: Span, lane: number) => {
    const length = Math.max(NARROWEST_BAR, x(stage.duration_ms) - 1);
    const name = `${stageName(stage)} · ${duration(stage.duration_ms)}`;
    const label = length > 200 ? `${name} · ${about}` : length > 115 ? name : stageName(stage);
    return (
      <div
        key={`${stage.query_key} ${stage.id} ${stage.attempt}`}
        class={classes("span", severity, stage.status, selected && "selected", onOpen && "opens")}
        style={{ left: across(x(Math.max(0, stage.start_ms - startMs))), width: across(length), top: top(lane),
                 height: lane < tall ? tallPitch - 2 : thinPitch - 1 }}
        title={`${name} · ${counted(stage.task_count, "task")} · ${stage.status}\n${about}`}
        onClick={onOpen}
      >
        {lane < tall && length >= LABELLED_BAR && <span>{label}</span>}
      </div>
    );
  };
  return (
    <div class="timeline" role="img" aria-label={`${counted(spans.length, "stage")} over ${duration(total)}`}>
      <div class="axis">
        {ticks(total, width / 80, duration).map(({ value, label }) =>
          <span key={label} style={{ left: across(x(value)) }}>{x(value) < width - 44 && label}</span>)}
      </div>
      <div class="lanes" style={{ height: top(lanes.length) }}>
        {lanes.map((lane, number) => lane.map((span) => bar(span, number)))}
      </div>
    </div>
  );
}

export function Timeline(props: Props) {
  return <Measured view={(width) => chart(props, width)} />;
}
