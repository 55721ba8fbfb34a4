import { bytes, duration, Format } from "../format";

export interface Tick {
  value: number;
  label: string;
}

function powers(base: number, factors: number[]): number[] {
  return Array.from({ length: 19 }, (_, power) => factors.map((factor) => factor * base ** power)).flat();
}

const DECIMAL = powers(10, [1, 2, 5]);
const BINARY = powers(1024, [1, 2, 5, 10, 20, 50, 100, 200, 500]);
const CLOCK = [
  ...DECIMAL.filter((ms) => ms <= 10_000),
  ...[0.25, 0.5, 1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60_000),
  ...DECIMAL.map((hours) => hours * 3_600_000),
];

// Round values from zero up to `largest`, in at most `most` steps.
export function ticks(largest: number, most: number, format: Format): Tick[] {
  const steps = format === bytes ? BINARY : format === duration ? CLOCK : DECIMAL;
  const step = steps.find((each) => each * most >= largest) ?? largest;
  return Array.from({ length: Math.floor(largest / step) + 1 }, (_, index) => ({
    value: index * step,
    label: index ? format(index * step).replace(/\.0(?!\d)| 0[sm]$/, "") : "0",
  }));
}
