// PromQL that is right for a job that ran once, across restarts and scrape gaps, and over several shards.
// Each job is on one shard at a time, but a change in their number can move it.
// `$step` is a minute on a dashboard's own time range, and grows with a longer one.

export const series = (name, ...matchers) =>
  `sparkwatch_${name}{${['job=~"$job"', 'instance=~"$instance"', ...matchers].join(", ")}}`;

export const started = series("start_timestamp_seconds");
const lastSeen = (selector, within) => `last_over_time(${selector}[${within}] offset $step)`;
const changed = (selector, within) => `(${selector} unless ${selector} == ${lastSeen(selector, within)})`;

// What a counter gained in one step. increase() would miss a series's first value, and a restart that ends on the same
// value. After more than an hour without a scrape, the gap's gain is left out.
function gain(counter) {
  const beforeGap = `${lastSeen(counter, "1h")} unless on (job, instance) ${started} offset $step`;
  const inNewProcess = `${counter} and on (job, instance) ${changed(started, "1d")}`;
  const sinceLastSeen = `${counter} - (${counter} offset $step or (${beforeGap})) >= 0`;
  const asNewSeries = `${counter} and on (job, instance) ${lastSeen(started, "1h")}`;
  return `(${inNewProcess})\n  or (${sinceLastSeen})\n  or (${asNewSeries})`;
}

// Prometheus 2 includes both ends of a range, so without the offset a step would be in two bars.
const EACH_BAR = "[$__interval:$step] offset -1s";
const summed = (counter, by, window) => `sum_over_time(sum by (${by}) (\n  ${gain(counter)}\n)${window}) > 0`;

export const total = (counter, by = "") => summed(counter, by, "[$__range:$step]");
export const perBar = (counter, by) => summed(counter, by, EACH_BAR);

// Zero only while a daemon answers: a dead one must not look like a healthy fleet.
export const orZero = (expression) => `(${expression})\nor 0 * count(${started})`;

// While a job moves, its old shard and its new one hold the same alert, so these are listed and never added up.
export const firing = (by, ...matchers) => `group by (${by}) (${series("active_findings", ...matchers)} > 0)`;

// A ratio keeps its value between runs. This has a point only where a run ended a query.
export function perRun(ratio, ...matchers) {
  const ran = changed(series("last_run_timestamp_seconds", ...matchers), "1h");
  return `max_over_time(max by (app_name) (${series(ratio, ...matchers)} and ${ran})${EACH_BAR})`;
}

// A point where a run completed, which is when its job's gauge changes.
export const durations = (...matchers) =>
  `max_over_time(max by (app_name) (${changed(series("run_duration_seconds", ...matchers), "1h")})${EACH_BAR})`;

export const inHours = (expression) => `(${expression}) / 3600`;

// Ranked by the whole range, since a plain topk() would choose other streams at each step.
export function worstStreams(gauge, count, by) {
  const worst = `topk(${count}, max by (${by}) (max_over_time(${gauge}[$__range] @ end())))`;
  return `max by (${by}) (${gauge}) and ${worst}`;
}

// From whichever process saw the newest run, since a restart or a move leaves older series in the range.
export function latestRun(name, ...matchers) {
  const inRange = (metric) => `last_over_time(${series(metric, ...matchers)}[$__range])`;
  return `max(${inRange(name)} and topk(1, ${inRange("last_run_timestamp_seconds")}))`;
}
