import { h } from "preact";
import type { Severity, StageRow, Status } from "../data/types";
import { counted, duration } from "../format";
import { stageName } from "../words";
import { classes } from "./classes";
import { lanesOf, Period } from "./lanes";
import { Measured } from "./measured";
import { TimeAxis } from "./plot";

const LANE = { tallest: 26, labelled: 18, thin: 6, thinnest: 3 };
const LABELLED_BAR = 70;
const NARROWEST_BAR = 2;

export interface Span extends Period {
  key: string;
  name: string;
  about: string;
  status?: Status;
  task_count?: number;
  severity: Severity | undefined;
  selected?: boolean;
  onOpen?: () => void;
}

export function stageSpan<Stage extends Pick<StageRow, "query_key" | "id" | "attempt">>(stage: Stage) {
  return { ...stage, key: `${stage.query_key} ${stage.id} ${stage.attempt}`, name: stageName(stage) };
}

export function endOf({ start_ms, duration_ms }: Period): number {
  return start_ms + duration_ms;
}

interface Props {
  spans: Span[];
  label: string;
  startMs: number;
  durationMs: number;
  height: number; // that the labelled lanes share
}

function chart({ spans, label, startMs, durationMs, height }: Props, width: number) {
  const x = (ms: number) => (ms / durationMs) * width;
  // As a share, so that the chart also fits the width of paper.
  const across = (pixels: number) => `${100 * pixels / width}%`;
  const lanes = lanesOf(spans);
  // Lanes with long stages get room for labels, as far as the height allows, and the others are thin.
  const long = lanes.filter(([first]) => first && x(first.duration_ms) >= LABELLED_BAR).length;
  const tall = Math.min(Math.max(1, long), Math.floor(height / LANE.labelled));
  const tallPitch = Math.min(LANE.tallest, Math.floor(height / tall));
  const thinPitch = lanes.length - tall > 8 ? LANE.thinnest : LANE.thin;
  const top = (lane: number) => Math.min(lane, tall) * tallPitch + Math.max(0, lane - tall) * thinPitch;

  const bar = (span: Span, lane: number) => {
    const { key, name, about, status, task_count, severity, selected, onOpen } = span;
    const length = Math.max(NARROWEST_BAR, x(span.duration_ms) - 1);
    const left = Math.min(x(Math.max(0, span.start_ms - startMs)), width - length);
    const words = [name, duration(span.duration_ms), about].slice(0, length > 200 ? 3 : length > 115 ? 2 : 1);
    const facts = [name, duration(span.duration_ms), task_count !== undefined && counted(task_count, "task"), status];
    return (
      <div
        key={key}
        class={classes("span", severity, status, selected && "selected", onOpen && "opens")}
        style={{ left: across(left), width: across(length), top: top(lane),
                 height: lane < tall ? tallPitch - 2 : thinPitch - 1 }}
        title={`${facts.filter(Boolean).join(" · ")}\n${about}`}
        onClick={onOpen}
      >
        {lane < tall && length >= LABELLED_BAR && <span>{words.filter(Boolean).join(" · ")}</span>}
      </div>
    );
  };
  return (
    <div class="timeline" role="img" aria-label={`${label}: ${spans.length} over ${duration(durationMs)}`}>
      <div class="lanes" style={{ height: top(lanes.length) }}>
        {lanes.map((lane, number) => lane.map((span) => bar(span, number)))}
      </div>
    </div>
  );
}

// Every span must end within the duration.
export function Lanes(props: Props) {
  return <Measured view={(width) => chart(props, width)} />;
}

// Lanes under an axis of their own.
export function Timeline(props: Props) {
  const totalMs = Math.max(1, props.durationMs, ...props.spans.map((span) => endOf(span) - props.startMs));
  return <div><TimeAxis totalMs={totalMs} /><Lanes {...props} durationMs={totalMs} /></div>;
}
