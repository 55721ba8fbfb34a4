import { h } from "preact";
import type { Finding, Query } from "../data/types";
import { bytes, count, duration, lost, saving } from "../format";
import { SeverityBadge } from "../parts/badges";
import { CopyButton } from "../parts/copy_button";
import { Prose, sentence } from "../parts/prose";
import type { Plan } from "../plan/plan";
import { REVEAL_SELECTED } from "../plan/view";
import { findingName, kindName, spaced } from "../words";
import { selectFinding } from "./selection";

export function FindingButton({ finding, pressed }: { finding: Finding; pressed?: boolean }) {
  return (
    <button class={`finding-button ${finding.severity}`} title={finding.summary.replace(/`/g, "")}
            aria-pressed={pressed !== undefined && String(pressed)} onClick={() => selectFinding(finding)}>
      {kindName(finding)}{!!finding.lost_seconds && <small>{lost(finding.lost_seconds)}</small>}
    </button>
  );
}

function Advice({ finding }: { finding: Finding }) {
  const item = (text: string, index: number) => {
    const settings = finding.settings.filter(({ advice }) => advice === index)
      .map(({ key, value }) => `${key}=${value}`);
    return (
      <li>
        <Prose text={text} />
        {settings.length > 0 && (
          <div class="copy">
            <CopyButton label={settings.length > 1 ? "Copy settings" : "Copy setting"} text={settings.join("\n")} />
            <CopyButton label="Copy as --conf" text={settings.map((setting) => `--conf ${setting}`).join(" ")} />
          </div>
        )}
      </li>
    );
  };
  return (
    <div class="advice">
      <h3>What to change</h3>
      <ol>{finding.advice.map(item)}</ol>
    </div>
  );
}

function Evidence({ finding }: { finding: Finding }) {
  const row = ([name, value]: [string, string | number | boolean]) => {
    const format = name.endsWith("_ms") ? duration : name.endsWith("bytes") ? bytes : undefined;
    const shown = typeof value === "number" ? format?.(value) ?? value.toLocaleString("en-US") : String(value);
    return <div><dt>{spaced(name.replace(/_ms$/, "_time"))}</dt><dd>{shown}</dd></div>;
  };
  const rows = Object.entries(finding.evidence).filter(([name]) => name !== "message").map(row);
  return rows.length > 0 ? <details><summary>Evidence</summary><dl class="pairs">{rows}</dl></details> : null;
}

function HowToAccept({ finding }: { finding: Finding }) {
  return (
    <details>
      <summary>Accept</summary>
      <p class="muted">To live with it, add this to <code>accept:</code> in the configuration, with a reason.</p>
      <p><code>{finding.accept_yaml}</code></p>
      <CopyButton label="Copy line" text={finding.accept_yaml} />
    </details>
  );
}

// A finding about a whole run or job has no query and no plan.
export function FindingCard({ query, plan, finding }: { query?: Query; plan?: Plan; finding: Finding | undefined }) {
  if (!finding) {
    return (
      <section class="card finding clean">
        <header><h2>No findings{query?.status === "running" && " so far"}</h2></header>
        <p class="muted">No skew, straggler, spill, fan-out or other waste passed its threshold.</p>
      </section>
    );
  }
  const root = query?.findings.find(({ id }) => id === finding.caused_by);
  const worstBatch = finding.evidence.worst_batch;
  const node = plan?.nodes.find(({ finding_ids }) => finding_ids.includes(finding.id));
  const showInPlan = () => {
    selectFinding(finding);
    document.querySelector(".plan")?.scrollIntoView({ block: "nearest" });
    dispatchEvent(new Event(REVEAL_SELECTED));
  };
  return (
    <section class={`card finding ${finding.severity}`}>
      {query && query.findings.length > 1 && (
        <div key="others" class="finding-buttons" role="group" aria-label="This query's findings">
          {query.findings.map((each) => <FindingButton finding={each} pressed={each === finding} />)}
        </div>
      )}
      <header>
        <SeverityBadge severity={finding.severity} />
        <h2>{findingName(finding)}</h2>
        {finding.provisional && <span class="badge running">still running</span>}
        {finding.occurrences > 1 && <span class="tag">{count(finding.occurrences)} times</span>}
        {!!(finding.lost_seconds || finding.lost_core_seconds) &&
          <span class="cost" title="What its fix would have saved, by a replay of the run">
            about <b>{saving(finding.lost_seconds ?? 0, finding.lost_core_seconds ?? 0)}</b> lost
          </span>}
      </header>
      <p class="summary"><Prose text={finding.summary} /></p>
      {query && worstBatch !== undefined && worstBatch !== query.batch &&
        <small>These figures are of batch {worstBatch}. The plan and tasks shown are of batch {query.batch}.</small>}
      {finding.evidence.message && <pre class="error-message">{finding.evidence.message}</pre>}
      {finding.accepted && <p class="root"><b>Accepted:</b> {finding.accepted}</p>}
      {root && <p class="root">Fix its cause first: <FindingButton finding={root} /></p>}
      {finding.notes.length > 0 && <ul class="notes">{finding.notes.map((note) => <li><Prose text={note} /></li>)}</ul>}
      {finding.advice.length > 0 && <Advice finding={finding} />}
      {finding.alert_note && <small class="alert-note"><Prose text={sentence(finding.alert_note)} /></small>}
      <footer>
        <Evidence finding={finding} />
        {!finding.accepted && !finding.caused_by && <HowToAccept finding={finding} />}
        {node && <button class="plain" onClick={showInPlan}>Show #{node.id} in the plan</button>}
      </footer>
    </section>
  );
}
