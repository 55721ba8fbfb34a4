import { h } from "preact";
import type { Stage, Task } from "../data/types";
import { bytes, count, duration, rows } from "../format";
import { classes } from "../parts/classes";
import { ticks } from "../parts/ticks";

export type Size = "bytes" | "rows";

const HEIGHT = 190;
const MARGIN = { top: 10, right: 14, bottom: 22, left: 48 };
const HEADROOM = 1.08;

interface Props {
  width: number;
  stage: Stage;
  tasks: Task[];
  featured: Task | undefined;
  size: Size;
  colourOf: (task: Task) => string;
}

function about(task: Task, stage: Stage): string {
  const host = stage.hosts?.[task.executor];
  return [
    `Task ${task.index} ${task.outcome === "running" ? "is running" : task.outcome}: ${duration(task.time_ms)}`,
    task.bytes != null && `Read ${bytes(task.bytes ?? 0)}, ${rows(task.rows ?? 0)}`,
    task.gc_ms && `GC ${duration(task.gc_ms)}`,
    task.spill_bytes && `Spilled ${bytes(task.spill_bytes)}`,
    `Executor ${task.executor}${host ? ` on ${host}` : ""}`,
  ].filter(Boolean).join("\n");
}

// Both axes are linear from zero, so that time in proportion to data is a straight line through the median.
export function Scatter({ width, stage, tasks, featured, size, colourOf }: Props) {
  const median = stage.median_task;
  const format = size === "bytes" ? bytes : count;
  // What a running or killed task has read is not in the log yet.
  const sizeOf = (task: Task) => task[size] ?? 0;
  // Equal tasks stand as a column on the left, where more data would have put them further right.
  const widest = Math.max(1, 3 * (median?.[size] ?? 0), ...tasks.map(sizeOf)) * HEADROOM;
  const tallest = Math.max(1, ...tasks.map((task) => task.time_ms)) * HEADROOM;
  const x = (value: number) => MARGIN.left + (value / widest) * (width - MARGIN.left - MARGIN.right);
  const y = (ms: number) => HEIGHT - MARGIN.bottom - (ms / tallest) * (HEIGHT - MARGIN.top - MARGIN.bottom);

  const mark = (task: Task) => {
    const [cx, cy] = [x(sizeOf(task)), y(task.time_ms)];
    const kind = classes("task", colourOf(task), task.outcome);
    const title = <title>{about(task, stage)}</title>;
    return task.outcome === "failed" || task.outcome === "killed"
      ? <path class={kind} d={`M${cx - 3.5} ${cy - 3.5}l7 7m0-7l-7 7`}>{title}</path>
      : <circle class={kind} cx={cx} cy={cy} r={4}>{title}</circle>;
  };
  const note = (value: number, ms: number, text: string) => {
    const flipped = x(value) > width * 0.6;
    return <text class="note" x={x(value) + (flipped ? -10 : 10)} y={Math.min(y(ms) + 4, y(0) - 5)}
                 text-anchor={flipped ? "end" : "start"}>{text}</text>;
  };
  const both = (ms: number, value: number) => `${duration(ms)}, ${size === "bytes" ? bytes(value) : rows(value)}`;

  const named = featured ?? tasks.reduce((worst, task) => (task.time_ms > worst.time_ms ? task : worst));
  const reach = median?.[size] ? Math.min(widest / median[size], tallest / median.time_ms) : 0;
  const namedText = named.bytes == null
    ? `task ${named.index}: ${named.outcome === "running" ? "running for" : "killed after"} ${duration(named.time_ms)}`
    : `task ${named.index}: ${both(named.time_ms, sizeOf(named))}`;
  return (
    <svg class="scatter" width={width} height={HEIGHT} viewBox={`0 0 ${width} ${HEIGHT}`} role="img"
         aria-label={`Task time by ${size}; ${namedText}`}>
      {ticks(tallest, 5, duration).map(({ value, label }) => (
        <g>
          <line class="grid" x1={x(0)} x2={x(widest)} y1={y(value)} y2={y(value)} />
          <text x={x(0) - 8} y={y(value) + 4} text-anchor="end">{label}</text>
        </g>
      ))}
      {ticks(widest, width / 90, format).map(({ value, label }) =>
        <text x={x(value)} y={HEIGHT - 5} text-anchor={x(value) > width - 30 ? "end" : "middle"}>{label}</text>)}
      {median && <line class="pace" x1={x(0)} y1={y(0)} x2={x(median[size] * reach)} y2={y(median.time_ms * reach)} />}
      <g>{[...tasks].sort((left, right) => left.time_ms - right.time_ms).map(mark)}</g>
      {median && named.time_ms > 3 * median.time_ms && y(median.time_ms) - y(named.time_ms) > 20 &&
        note(median[size], median.time_ms, `median: ${both(median.time_ms, median[size])}`)}
      {note(sizeOf(named), named.time_ms, namedText)}
    </svg>
  );
}
