// In a large plan, each broadcast and subquery is drawn as one node until it is opened. Its join then has it alongside.
import type { PlanNode } from "../data/types";
import { Plan, part } from "./plan";
import { treeOf } from "./tree";

export const SMALL_PLAN = 40;

export function isFoldable({ role }: PlanNode): boolean {
  return role === "broadcast" || role === "subquery";
}

export function below(plan: Plan, top: PlanNode): PlanNode[] {
  const reached = new Set(plan.inputs(top));
  for (const node of reached) plan.inputs(node).forEach((input) => reached.add(input));
  return [...reached];
}

// Stands in the graph for a shared subplan that is drawn elsewhere. Lines to it would cross the whole plan.
interface Pointer extends PlanNode {
  original: PlanNode;
}

export function originalOf(node: PlanNode | Pointer): PlanNode {
  return "original" in node ? node.original : node;
}

function visiblePart(whole: Plan, isFolded: (node: PlanNode) => boolean): Plan {
  const drawn = treeOf(whole, isFolded).map(({ node, flow, repeat }, index) => {
    const shown: PlanNode | Pointer = repeat ? { ...node, id: -index, finding_ids: [], original: node } : node;
    return { node: shown, flows: flow ? [{ ...flow, from: shown.id }] : [] };
  });
  return part(whole, drawn.map(({ node }) => node), drawn.flatMap(({ flows }) => flows));
}

// What the user has folded and opened, of one plan.
export class Folds {
  private readonly chosen = new Map<number, boolean>();
  private latest: { whole: Plan; visible: Plan } | undefined;

  constructor(readonly byDefault: boolean) {}

  isFolded = (node: PlanNode): boolean => isFoldable(node) && (this.chosen.get(node.id) ?? this.byDefault);

  toggle(node: PlanNode): void {
    this.chosen.set(node.id, !this.isFolded(node));
    this.latest = undefined;
  }

  uncover(plan: Plan, node: PlanNode): void {
    if (this.visible(plan).byId.has(node.id)) return;
    for (let above = plan.readers(node)[0]; above; above = plan.readers(above)[0]) {
      if (this.isFolded(above)) this.toggle(above);
    }
  }

  visible(whole: Plan): Plan {
    if (this.latest?.whole !== whole) this.latest = { whole, visible: visiblePart(whole, this.isFolded) };
    return this.latest.visible;
  }
}
