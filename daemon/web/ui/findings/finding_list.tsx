import { h } from "preact";
import type { Finding } from "../data/types";
import { age, coreTime, count, date, lost } from "../format";
import { SeverityBadge } from "../parts/badges";
import { Prose } from "../parts/prose";
import { findingLink } from "../route";
import { findingName } from "../words";

// With several `runs`, the finding stands for the same in each of them.
export function FindingRow({ finding, alone, runs = 1 }: { finding: Finding; alone: boolean; runs?: number }) {
  return (
    <a class={`finding-row ${finding.severity}`} href={findingLink(finding)}>
      <span class="cost">
        <SeverityBadge severity={finding.severity} />
        {!!finding.lost_seconds && <span><b>{lost(finding.lost_seconds)}</b> lost</span>}
        {(finding.lost_core_seconds ?? 0) >= 1 && <small>{coreTime(finding.lost_core_seconds ?? 0)}</small>}
      </span>
      <span class="heading">
        <b>{findingName(finding)}</b>
        {!alone && <span class="application">{finding.application_name || finding.application_id}</span>}
        {!alone && finding.attempt && <span>attempt {finding.attempt}</span>}
        {finding.execution_id !== null && !("batches" in finding.evidence) &&
          <span>query {finding.execution_id}</span>}
        {runs > 1 && <span class="tag">in {count(runs)} runs</span>}
        {runs === 1 && finding.occurrences > 1 && <span class="tag">{count(finding.occurrences)} times</span>}
        {finding.provisional && <span class="badge running">still running</span>}
        {finding.accepted && <span class="tag">accepted</span>}
        {finding.caused_by && <span class="tag">effect of another</span>}
        <time title={date(finding.observed_at)}>{age(finding.observed_at)}</time>
      </span>
      <span class="summary"><Prose text={finding.summary} /></span>
    </a>
  );
}

// `alone`: all are of one application, which need not be named.
export function FindingList({ findings, alone = false }: { findings: Finding[]; alone?: boolean }) {
  return (
    <ul class="finding-list">
      {findings.map((finding) =>
        <li key={`${finding.application_key} ${finding.id}`}><FindingRow finding={finding} alone={alone} /></li>)}
    </ul>
  );
}
