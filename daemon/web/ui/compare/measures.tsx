import { h } from "preact";
import type { Measures } from "../data/comparison_types";
import { bytes, count, duration, Format, percent, UNKNOWN } from "../format";
import { classes } from "../parts/classes";

// By their keys in the API.
const MEASURES: Record<string, [name: string, format: Format]> = {
  time_ms: ["Time", duration],
  task_time_ms: ["Task time", duration],
  tasks: ["Tasks", count],
  input_bytes: ["Input", bytes],
  input_rows: ["Rows read", count],
  shuffle_bytes: ["Shuffle", bytes],
  disk_spill_bytes: ["Spill on disk", bytes],
  peak_rows: ["Peak rows", count],
  output_rows: ["Rows out", count],
  skewed_rows: ["Skewed rows", count],
  skewed_bytes: ["Skewed bytes", bytes],
};
const LEAST_MARKED = 0.2;

export type Row = [name: string, format: Format, before: number | null, after: number | null];

export function rowsOf(keys: string[], before: Measures, after: Measures): Row[] {
  return Object.entries(MEASURES).filter(([key]) => keys.includes(key))
    .map(([key, [name, format]]) => [name, format, before[key] ?? null, after[key] ?? null]);
}

function changeText(factor: number): string {
  if (factor >= 2) return `${factor.toFixed(factor < 10 ? 1 : 0)}×`;
  const change = percent(Math.min(Math.abs(factor - 1), factor > 0 ? 0.99 : 1));
  return change === "0%" ? "" : `${factor > 1 ? "+" : "−"}${change}`;
}

// A run that stopped early is no gain, so changes are given only if both are `whole`.
export function MeasureTable({ rows, whole }: { rows: Row[]; whole: boolean }) {
  const line = ([name, format, before, after]: Row) => {
    const factor = whole && before && after !== null ? after / before : 1;
    const most = Math.max(before ?? 0, after ?? 0);
    const bar = (value: number | null) => <i style={{ width: percent((value ?? 0) / most) }} />;
    return (
      <tr>
        <th>{name}</th>
        <td class="muted">{before === null ? UNKNOWN : format(before)}</td>
        <td>{after === null ? UNKNOWN : format(after)}</td>
        <td class={classes(Math.abs(factor - 1) >= LEAST_MARKED ? "moved" : "muted")}>{changeText(factor)}</td>
        <td class="pair">{bar(before)}{bar(after)}</td>
      </tr>
    );
  };
  return (
    <table class="measures">
      <thead>
        <tr>
          <td /><th><i class="swatch" /> Before</th><th><i class="swatch after" /> After</th>
          <th>{whole && "Change"}</th><td class="pair" />
        </tr>
      </thead>
      <tbody>{rows.filter(([, , before, after]) => before || after).map(line)}</tbody>
    </table>
  );
}
