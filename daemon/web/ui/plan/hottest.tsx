import { h } from "preact";
import { Bar } from "../parts/figures";
import { selectNode } from "../query/selection";
import type { Heat, Reading } from "./heat";
import { groupName, mainMembers } from "./plan";

const LISTED = 8;

// The way into a plan that is too large to take in at once.
export function Hottest({ heat }: { heat: Heat }) {
  const { plan, measure } = heat;
  const listed = heat.hottest.slice(0, LISTED);
  const row = ({ node, value, fused }: Reading) => {
    const group = fused ? plan.groupOf(node) : undefined;
    const members = group ? mainMembers(plan, group) : [node];
    const name = [...new Set(members.map(({ operator }) => operator))].join(", ");
    const main = members.find(({ role }) => role === "join") ?? members[0] ?? node;
    return (
      <button class="plain" title={name} onClick={() => selectNode(main)}>
        <b>{name}</b>
        <span class="value">{heat.format(value)}</span>
        <small>#{main.id} {group ? groupName(group) : node.detail}</small>
        <Bar share={heat.share(value)} kind={fused ? "fused" : ""} />
      </button>
    );
  };
  return (
    <div class="hottest">
      <h3>Most {measure} {measure === "time" && <small>over all tasks</small>}</h3>
      {listed.length ? listed.map(row) : <p class="muted">No operator reported any.</p>}
      {listed.some(({ fused }) => fused) && <small>Striped: a whole codegen group, waiting included.</small>}
    </div>
  );
}
