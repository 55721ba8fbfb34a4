import { h } from "preact";
import { duration, Format } from "../format";
import { Measured } from "./measured";
import { ticks } from "./ticks";

// Marks are placed by shares of the plot, so that a chart also fits the width of paper.
export function share(part: number, whole: number): string {
  return `${100 * part / (whole || 1)}%`;
}

export function TimeAxis({ totalMs }: { totalMs: number }) {
  const view = (width: number) => (
    <div class="axis">
      {ticks(totalMs, width / 80, duration).map(({ value, label }) => (1 - value / totalMs) * width > 44 &&
        <span key={label} style={{ left: share(value, totalMs) }}>{label}</span>)}
    </div>
  );
  return <Measured view={view} />;
}

interface Props {
  label: string;
  top: number;
  format: Format;
  kind?: string;
  children?: JSX.Element[];
}

// A scale from zero, with its grid.
export function Plot({ label, top, format, kind = "", children }: Props) {
  return (
    <div class={`plot ${kind}`} role="img" aria-label={label}>
      {ticks(top, 4, format).map(({ value, label }) =>
        <span class="level" style={{ bottom: share(value, top) }}><small>{label}</small></span>)}
      {children}
    </div>
  );
}

// Fills its plot. Its coordinates run from 0 to 1, from the bottom left.
export function Marks({ children }: { children?: JSX.Element[] }) {
  return <svg viewBox="0 0 1 1" preserveAspectRatio="none"><g transform="matrix(1 0 0 -1 0 1)">{children}</g></svg>;
}

export function LegendKey({ kind, children }: { kind: string; children?: JSX.Element[] }) {
  return <span><i class={`swatch ${kind}`} />{children}</span>;
}
