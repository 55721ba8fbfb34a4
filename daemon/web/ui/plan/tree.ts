// The plan as both views show it: a tree, in which a shared subplan is there once, and its other readers point to it.
import type { Flow, PlanNode } from "../data/types";
import type { Plan } from "./plan";

export interface Entry {
  node: PlanNode;
  flow: Flow | undefined; // to its reader; the root has none
  depth: number; // in forks, so that a long chain of operators stays at one level
  branch: boolean; // is one of its reader's several inputs
  repeat: boolean; // stands for a shared subplan that came earlier
}

// Parents first, and never below a node at which it `stops`.
export function treeOf(plan: Plan, stops: (node: PlanNode) => boolean = () => false): Entry[] {
  const entries: Entry[] = [];
  const seen = new Set<PlanNode>();
  const waiting = plan.nodes.slice(0, 1).map((node): Omit<Entry, "repeat"> =>
    ({ node, flow: undefined, depth: 0, branch: false }));
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const repeat = seen.has(next.node);
    seen.add(next.node);
    entries.push({ ...next, repeat });
    const flows = repeat || stops(next.node) ? [] : plan.flowsInto(next.node);
    const branch = flows.length > 1;
    for (const flow of [...flows].reverse()) {
      waiting.push({ node: plan.byId.get(flow.from) as PlanNode, flow, depth: next.depth + Number(branch), branch });
    }
  }
  return entries;
}
