// A query's plan, indexed for drawing.
import type { CodegenGroup, Finding, Flow, PlanNode, Query } from "../data/types";

export interface Plan {
  nodes: PlanNode[]; // parents first
  byId: Map<number, PlanNode>;
  flows: Flow[];
  groups: CodegenGroup[];
  inputs(node: PlanNode): PlanNode[];
  readers(node: PlanNode): PlanNode[];
  groupOf(node: PlanNode): CodegenGroup | undefined;
  findingsOf(node: PlanNode): Finding[]; // worst first
}

function neighbours(flows: Flow[], byId: Map<number, PlanNode>, near: "from" | "to", far: "from" | "to") {
  const lists = new Map([...byId.keys()].map((id) => [id, [] as PlanNode[]]));
  for (const flow of flows) {
    const other = byId.get(flow[far]);
    if (other) lists.get(flow[near])?.push(other);
  }
  return (node: PlanNode) => lists.get(node.id) ?? [];
}

function index({ nodes: all, flows, codegen_groups, findings }: Query): Plan {
  const nodes = all.filter((node): node is PlanNode => node.drawn);
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const groups = codegen_groups.filter((group) => group.node_ids.some((id) => byId.has(id)));
  const groupByNode = new Map(groups.flatMap((group) => group.node_ids.map((id) => [id, group])));
  return {
    nodes,
    byId,
    flows,
    groups,
    inputs: neighbours(flows, byId, "to", "from"),
    readers: neighbours(flows, byId, "from", "to"),
    groupOf: (node) => groupByNode.get(node.id),
    findingsOf: (node) => (node.finding_ids.length ? findings.filter(({ id }) => node.finding_ids.includes(id)) : []),
  };
}

const plans = new WeakMap<Query, Plan>();

// The same object for the same answer, so that a change of selection draws little again.
export function planOf(query: Query): Plan {
  const plan = plans.get(query) ?? index(query);
  plans.set(query, plan);
  return plan;
}

export function groupName({ number }: CodegenGroup): string {
  return number ? `codegen ${number}` : "codegen";
}

export function matching(plan: Plan, search: string): PlanNode[] {
  const words = search.toLowerCase().split(" ").filter(Boolean);
  return words.length === 0 ? [] : plan.nodes.filter(({ id, operator, detail, facts }) => {
    const text = [`#${id}`, operator, detail, ...facts].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}
