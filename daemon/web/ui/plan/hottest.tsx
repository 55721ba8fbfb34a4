import { h } from "preact";
import type { CodegenGroup } from "../data/types";
import { Bar } from "../parts/figures";
import { selectNode } from "../query/selection";
import type { Heat, Reading } from "./heat";

const LISTED = 8;

// The way into a plan that is too large to take in at once.
export function Hottest({ heat }: { heat: Heat }) {
  const { plan, measure, hottest } = heat;
  const members = (group: CodegenGroup | undefined) =>
    [...new Set(group?.node_ids.map((id) => plan.byId.get(id)?.operator))].join(", ");
  const row = ({ node, value, fused }: Reading) => (
    <button class="plain" onClick={() => selectNode(node)}>
      <b>{node.operator}</b>
      <span class="value">{heat.format(value)}</span>
      <small>#{node.id} {fused ? `fused: ${members(plan.groupOf(node))}` : node.detail}</small>
      <Bar share={heat.share(value)} kind={fused ? "fused" : ""} />
    </button>
  );
  return (
    <div class="hottest">
      <h3>Most {measure}</h3>
      {hottest.length ? hottest.slice(0, LISTED).map(row) : <p class="muted">No operator reported any.</p>}
      {measure === "time" && hottest.length > 0 &&
        <small>Over all tasks. A striped bar is the time of fused operators, with their wait for inputs.</small>}
    </div>
  );
}
