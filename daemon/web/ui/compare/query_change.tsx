import { h } from "preact";
import type { Change, ComparedQuery, FindingChange, QueryChange } from "../data/comparison_types";
import { count } from "../format";
import { Prose } from "../parts/prose";
import { findingName, queryName } from "../words";
import { MeasureTable, rowsOf } from "./measures";

const VERDICTS: Record<FindingChange["change"], [word: string, kind: string]> = {
  new: ["new", "badge warning"],
  worse: ["worse", "badge warning"],
  gone: ["gone", "badge clean"],
  kept: ["in both", "tag"],
  chance: ["may be chance", "tag"],
  unknown: ["the other run did not get this far", "tag"],
};
const PAIRINGS = { same: "", similar: "rewritten", only_before: "only before", only_after: "only after" };

export function hasNews({ pairing, before, after, moved, plan_changes, findings }: QueryChange): boolean {
  return pairing !== "same" || moved.length + plan_changes.length > 0 || before?.failed_runs !== after?.failed_runs ||
    findings.some(({ change }) => change !== "kept");
}

// `absent` stands for a side that has no value.
export function ChangeLine({ subject, change, absent }: { subject: string; change: Change; absent: string }) {
  const side = (text: string | null) => (text === null ? <span class="muted">{absent}</span> : <b>{text}</b>);
  return <li><Prose text={`${subject}:`} /> {side(change.before)} → {side(change.after)}</li>;
}

export function findingLine({ change, before, after }: FindingChange) {
  const finding = after ?? before;
  const [word, kind] = VERDICTS[change];
  return finding && (
    <li><span class={kind}>{word}</span> <b>{findingName(finding)}.</b> <Prose text={finding.summary} /></li>
  );
}

function failure(side: ComparedQuery | null, when: string) {
  return !!side?.failed_runs && <span class="badge failed">failed {when}</span>;
}

export function QueryCard({ query }: { query: QueryChange }) {
  const { pairing, before, after, moved, plan_changes, findings } = query;
  const latest = after ?? before;
  if (!latest) return null;
  const name = queryName({ id: latest.execution_id, job_id: latest.job_id });
  const timesRun = before && after && before.runs + after.runs > 2 &&
    `the mean of ${count(before.runs)} and of ${count(after.runs)} executions`;
  return (
    <section class="card query-change">
      <header>
        <h3 title={latest.description}>
          {name}{latest.description && `: ${latest.description}`}
        </h3>
        {pairing !== "same" && <span class="tag">{PAIRINGS[pairing]}</span>}
        {failure(before, "before")}{failure(after, "after")}
        <small>{timesRun}</small>
      </header>
      {plan_changes.length + findings.length > 0 && (
        <ul class="changes">
          {findings.map(findingLine)}
          {plan_changes.map((change) =>
            <ChangeLine subject={change.count > 1 ? `${change.subject} (${count(change.count)} times)` : change.subject}
                        change={change} absent="none" />)}
        </ul>
      )}
      <MeasureTable rows={rowsOf(["time_ms", ...moved], before?.mean ?? {}, after?.mean ?? {})}
                    whole={!!before?.completed_runs && !!after?.completed_runs} />
    </section>
  );
}
