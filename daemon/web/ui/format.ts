// Figures read as they do in a terminal and in a finding's summary.
import type { Metric } from "./data/types";

export type Format = (value: number) => string;

export const UNKNOWN = "–";

export function sum(values: number[]): number {
  return values.reduce((total, each) => total + each, 0);
}

function rounded(value: number): string {
  return value.toFixed(value < 9.95 ? 1 : 0);
}

function inLargestUnit(value: number, step: number, units: string[]): string {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  return rounded(value) + units[unit];
}

export function bytes(value: number): string {
  if (value < 1000) return `${Math.round(value)} B`;
  return inLargestUnit(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"]);
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${rounded(ms / 1000)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor((seconds % 3600) / 60)}m`;
}

export function count(value: number): string {
  return value < 100_000 ? value.toLocaleString("en-US") : inLargestUnit(value, 1000, ["", "K", "M", "B", "T"]);
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function rows(value: number): string {
  return counted(value, "row");
}

export function lost(seconds: number | null): string {
  return seconds ? duration(seconds * 1000) : UNKNOWN;
}

export function coreTime(seconds: number): string {
  const [step, unit] = seconds >= 7200 ? [3600, "hours"] : seconds >= 120 ? [60, "minutes"] : [1, "seconds"];
  const amount = seconds / step;
  return `${amount < 10 ? amount.toFixed(1) : count(Math.round(amount))} core-${unit}`;
}

// Without a part that is next to nothing.
export function saving(seconds: number, coreSeconds: number): string {
  if (coreSeconds < 1) return duration(seconds * 1000);
  return seconds < 1 ? coreTime(coreSeconds) : `${duration(seconds * 1000)} and ${coreTime(coreSeconds)}`;
}

export function money(amount: number, currency: string | null): string {
  const figure = amount >= 100 ? Math.round(amount).toLocaleString("en-US") : amount.toFixed(2);
  return `${amount > 0 && amount < 0.005 ? "<0.01" : figure} ${currency ?? ""}`.trim();
}

export function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

export const BY_UNIT: Record<Metric["unit"], Format> = {
  count,
  bytes,
  ms: duration,
  ns: (value) => duration(value / 1e6),
  ratio: (value) => value.toFixed(1),
};

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function date(time: string): string {
  return DATE.format(new Date(time));
}

const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

export function day(ms: number): string {
  return DAY.format(ms);
}

export function age(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < -1 || minutes >= 24 * 60) return date(time);
  if (minutes < 1) return "just now";
  return minutes < 60 ? `${minutes} min ago` : `${Math.floor(minutes / 60)} h ago`;
}
