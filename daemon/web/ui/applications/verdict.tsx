import { h } from "preact";
import type { ApplicationDetail, Finding, Status } from "../data/types";
import { FindingList } from "../findings/finding_list";
import { count, counted, duration, money, saving, sum } from "../format";
import { link } from "../route";

const LISTED_FINDINGS = 3;
const LEAST_SHARE = 0.02;
const OPENINGS: Record<Status, string> = {
  running: "It has run for",
  completed: "It took",
  failed: "It failed after",
  unfinished: "Its log stops without an end after",
};

type Run = ApplicationDetail["application"];

// Of the run's time or of its core time, whichever is more.
function shareOf(run: Run, { lost_seconds, lost_core_seconds }: Run | Finding): number {
  return Math.max(1000 * (lost_seconds ?? 0) / (run.duration_ms || Infinity),
                  (lost_core_seconds ?? 0) / (run.account.allocated_core_seconds || Infinity));
}

function whatMattersMost({ application, findings }: ApplicationDetail): Finding[] {
  // A failure has no price, and comes before the critical findings that have one.
  const critical = ({ severity, lost_seconds }: Finding) =>
    (severity !== "critical" ? 0 : lost_seconds === null ? 2 : 1);
  return findings.filter(({ caused_by }) => !findings.some(({ id }) => id === caused_by))
    .sort((left, right) => critical(right) - critical(left) || shareOf(application, right) - shareOf(application, left))
    .slice(0, LISTED_FINDINGS);
}

function outlook(run: Run, findings: Finding[]): string {
  const { lost_cost, currency } = run.account;
  if (findings.length > 0 && shareOf(run, run) >= LEAST_SHARE) {
    const worth = lost_cost === null ? "" : ` (${money(lost_cost, currency)})`;
    return `Together, the fixes would save about ${saving(run.lost_seconds ?? 0, run.lost_core_seconds)}${worth}.`;
  }
  if (run.status === "running") return findings.length ? "" : "No findings so far.";
  // A regression has a cost, and a lagging stream has none, but neither has a fix that the replay can price.
  const matters = (finding: Finding) =>
    (finding.lost_seconds === null ? finding.severity !== "info" : shareOf(run, finding) >= LEAST_SHARE);
  if (run.status !== "completed" || findings.some(matters)) return "";
  const nothing = findings.length ? "The fixes would save next to nothing" : "No findings";
  return run.mostly_idle ? `${nothing}, but it was mostly idle.` : `${nothing}.`;
}

export function Verdict({ detail }: { detail: ApplicationDetail }) {
  const run = detail.application;
  const cores = run.account.peak_cores;
  const total = sum(Object.values(run.finding_counts));
  const listed = whatMattersMost(detail);
  return (
    <section class="card flush verdict">
      <header>
        <p>
          {OPENINGS[run.status]} {duration(run.duration_ms)}
          {cores > 0 && ` on up to ${counted(cores, "core")}`}. <b>{outlook(run, listed)}</b>
        </p>
        <span class="links">
          {total > listed.length && <a href={link("findings", { application_id: run.id })}>See all {count(total)}</a>}
          <a href={link("findings", { app_name: run.app_name })}>From every run of this job</a>
        </span>
      </header>
      <FindingList findings={listed} alone />
    </section>
  );
}
