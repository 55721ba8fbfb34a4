import type { Totals } from "../data/fleet_types";
import { coreTime, count, money, percent, UNKNOWN } from "../format";
import type { Figure } from "../parts/figures";

// These answers go through many runs.
export const HISTORY_POLL_MS = 15_000;

// In money where there are prices.
export function held({ cost, currency, allocated_core_seconds }: Totals): string {
  return cost === null ? coreTime(allocated_core_seconds) : money(cost, currency);
}

export function recoverable({ lost_cost, currency, lost_core_seconds }: Totals): string {
  if (!lost_core_seconds) return UNKNOWN;
  return lost_cost === null ? coreTime(lost_core_seconds) : money(lost_cost, currency);
}

export function figuresOf(totals: Totals): Figure[] {
  const { run_count, failed_runs, allocated_core_seconds: allocated, busy_core_seconds: busy } = totals;
  return [
    ["Runs", count(run_count)],
    ["Failed", failed_runs && count(failed_runs)],
    ["Held", allocated && held(totals)],
    ["Busy", allocated && percent(busy / allocated)],
    ["Recoverable", totals.lost_core_seconds && recoverable(totals)],
  ];
}
