import { h } from "preact";
import type { Metric, PlanNode } from "../data/types";
import { BY_UNIT, duration, rows } from "../format";
import { FindingButton } from "../query/finding_card";
import { selectNode, selectNothing } from "../query/selection";
import { groupName, Plan } from "./plan";

const ROWS = "number of output rows";
const UNIT_RANKS = { ms: 1, ns: 1, bytes: 2, count: 3, ratio: 4 };

// Some operators report dozens: rows first, then the largest times and sizes.
function byInterest(left: Metric, right: Metric): number {
  const rank = ({ name, unit }: Metric) => (name === ROWS ? 0 : UNIT_RANKS[unit]);
  const size = ({ total, unit }: Metric) => (total ?? 0) / (unit === "ns" ? 1e6 : 1);
  return rank(left) - rank(right) || size(right) - size(left);
}

function MetricRow({ metric: { name, unit, total, min, median, max } }: { metric: Metric }) {
  const format = BY_UNIT[unit];
  return (
    <div class="metric">
      <dt>{name}</dt>
      <dd class="total">{total != null && format(total)}</dd>
      {min != null && median != null && max != null && (min !== total || max !== total) && (
        <dd class="spread">
          <span>min <b>{format(min)}</b></span>
          <span>med <b>{format(median)}</b></span>
          <span>max <b>{format(max)}</b></span>
        </dd>
      )}
    </div>
  );
}

function Metrics({ metrics }: { metrics: Metric[] }) {
  const zeros = metrics.filter(({ total, max }) => !total && !max);
  const list = (some: Metric[]) => <dl class="metrics">{some.map((metric) => <MetricRow metric={metric} />)}</dl>;
  if (!metrics.length) return <p class="muted">Spark reported no figures for it.</p>;
  // No rows at all is news; no remote fetches is not.
  const folded = zeros.filter(({ name }) => name !== ROWS);
  return (
    <div>
      {list(metrics.filter((metric) => !folded.includes(metric)).sort(byInterest))}
      {folded.length > 0 && <details><summary>{folded.length} at zero</summary>{list(folded)}</details>}
    </div>
  );
}

function Neighbours({ title, nodes }: { title: string; nodes: PlanNode[] }) {
  return (
    <div hidden={nodes.length < 2}>
      <h4>{title}</h4>
      {nodes.map((node) =>
        <button class="plain" title={node.detail} onClick={() => selectNode(node)}>
          <small>#{node.id}</small> {node.operator} <small>{node.rows !== null && rows(node.rows)}</small>
        </button>)}
    </div>
  );
}

export function NodeDetails({ plan, node }: { plan: Plan; node: PlanNode }) {
  const group = plan.groupOf(node);
  const findings = plan.findingsOf(node);
  const place = [
    `#${node.id}`,
    node.stage_ids.length > 0 && `stage ${node.stage_ids.join(", ")}`,
    group && groupName(group) + (group.duration_ms === null ? "" : ` (${duration(group.duration_ms)})`),
  ];
  const fact = (text: string) => {
    const [, name, value] = /^([^:]{1,30}): (.*)$/s.exec(text) ?? [text, "", text];
    return <div><h4>{name}</h4><p class="expression">{value}</p></div>;
  };
  return (
    <div class="node-details">
      <header>
        <h3>{node.operator}</h3>
        <button class="plain" aria-label="Close" title="Close (Esc)" onClick={selectNothing}>✕</button>
      </header>
      <small>{place.filter(Boolean).join(" · ")}</small>
      {findings.length > 0 &&
        <div class="finding-buttons">{findings.map((each) => <FindingButton finding={each} />)}</div>}
      {node.detail && <p class="expression">{node.detail}</p>}
      {node.facts.map(fact)}
      <Metrics metrics={node.metrics} />
      <Neighbours title={node.role === "join" ? "Inputs, left then right" : "Inputs"} nodes={plan.inputs(node)} />
      <Neighbours title="Shared by" nodes={plan.readers(node)} />
      {group && <Neighbours title={`Operators of ${groupName(group)}`} nodes={plan.members(group)} />}
      <details><summary>Spark's own text</summary><p class="expression">{node.text}</p></details>
    </div>
  );
}
