// The panels on core time and runs, for the fleet or, with a matcher, for one job.
import { CORE_HOURS, bars, byKind, colored, stat } from "./panels.js";
import { inHours, orZero, perBar, series, total } from "./queries.js";

export function costPanels(...matchers) {
  const held = series("core_seconds_total", ...matchers);
  const idle = series("core_seconds_total", 'state="idle"', ...matchers);
  const recoverable = series("lost_core_seconds_total", ...matchers);
  const ended = series("runs_total", ...matchers);
  const ofStatus = (status) => orZero(total(series("runs_total", `status="${status}"`, ...matchers)));
  return [
    stat("Core time held", "Allocated in this range.", CORE_HOURS, orZero(inHours(total(held)))),
    stat("Idle", "The share of that core time which ran no task.", "percentunit",
      `(${orZero(total(idle))}) / (${total(held)})`).noValue("No runs"),
    stat("Recoverable", "Core time that fixes would have freed in this range. An estimate.", CORE_HOURS,
      orZero(inHours(total(recoverable)))),
    stat("Completed runs", "In this range.", "none", ofStatus("completed")),
    stat("Failed runs", "In this range, without attempts that were tried again.", "none", ofStatus("failed"),
      { alarm: "red" }),
    stat("Unfinished runs", "Logs without an end that were given up in this range.", "none", ofStatus("unfinished"),
      { alarm: "orange" }),
    colored(bars("Core time by use", "Busy, and idle by reason.", CORE_HOURS,
      inHours(`label_replace(${perBar(held, "reason")}, "reason", "busy", "reason", "")`), "{{reason}}"), { busy: "green" }),
    byKind(bars("Recoverable by kind", "Core time that fixes would have freed.", CORE_HOURS,
      inHours(perBar(recoverable, "kind")), "{{kind}}")),
    colored(bars("Runs by outcome", "When their logs ended.", "none", perBar(ended, "status"), "{{status}}"),
      { completed: "green", failed: "red", retried: "yellow", unfinished: "orange" }).decimals(0),
  ];
}
