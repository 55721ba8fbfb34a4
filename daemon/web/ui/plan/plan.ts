// A query's plan, indexed for drawing.
import type { CodegenGroup, Finding, Flow, PlanNode, Query } from "../data/types";
import { hasWords } from "../words";

export interface Plan {
  nodes: PlanNode[]; // parents first
  byId: Map<number, PlanNode>;
  flows: Flow[];
  groups: CodegenGroup[];
  flowsInto(node: PlanNode): Flow[];
  inputs(node: PlanNode): PlanNode[];
  readers(node: PlanNode): PlanNode[];
  members(group: CodegenGroup): PlanNode[]; // parents first
  groupOf(node: PlanNode): CodegenGroup | undefined;
  findingsOf(node: PlanNode): Finding[]; // worst first
}

function flowsAt(end: "from" | "to", nodes: PlanNode[], flows: Flow[]): (node: PlanNode) => Flow[] {
  const lists = new Map(nodes.map(({ id }) => [id, [] as Flow[]]));
  for (const flow of flows) lists.get(flow[end])?.push(flow);
  return (node) => lists.get(node.id) ?? [];
}

function index(nodes: PlanNode[], flows: Flow[], allGroups: CodegenGroup[], findingsOf: Plan["findingsOf"]): Plan {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const groups = allGroups.filter((group) => group.node_ids.some((id) => byId.has(id)));
  const groupByNode = new Map(groups.flatMap((group) => group.node_ids.map((id) => [id, group])));
  const flowsInto = flowsAt("to", nodes, flows);
  const flowsOutOf = flowsAt("from", nodes, flows);
  return {
    nodes,
    byId,
    flows,
    groups,
    flowsInto,
    inputs: (node) => flowsInto(node).flatMap(({ from }) => byId.get(from) ?? []),
    readers: (node) => flowsOutOf(node).flatMap(({ to }) => byId.get(to) ?? []),
    members: (group) => group.node_ids.flatMap((id) => byId.get(id) ?? []).sort((left, right) => left.id - right.id),
    groupOf: (node) => groupByNode.get(node.id),
    findingsOf,
  };
}

export function part(whole: Plan, nodes: PlanNode[], flows: Flow[]): Plan {
  return index(nodes, flows, whole.groups, whole.findingsOf);
}

const plans = new WeakMap<Query, Plan>();

// The same object for the same answer, so that a change of selection draws little again.
export function planOf(query: Query): Plan {
  const plan = plans.get(query) ?? index(
    query.nodes.filter((node): node is PlanNode => node.drawn), query.flows, query.codegen_groups,
    (node) => (node.finding_ids.length ? query.findings.filter(({ id }) => node.finding_ids.includes(id)) : []));
  plans.set(query, plan);
  return plan;
}

export function groupName({ number }: CodegenGroup): string {
  return number ? `codegen ${number}` : "codegen";
}

// Projections say least about a group.
export function mainMembers(plan: Plan, group: CodegenGroup): PlanNode[] {
  const telling = plan.members(group).filter(({ role }) => role !== "project");
  return telling.length ? telling : plan.members(group);
}

// An operator of one version of a plan in the next, if it is still there.
export function sameNode(node: PlanNode, before: Plan, after: Plan): PlanNode | undefined {
  for (const field of ["text", "detail"] as const) {
    const alike = ({ nodes }: Plan) =>
      nodes.filter((each) => each.operator === node.operator && each[field] === node[field]);
    const [then, now] = [alike(before), alike(after)];
    if (then.length === now.length) return now[then.indexOf(node)];
    const inStage = now.find(({ stage_ids }) => stage_ids.some((id) => node.stage_ids.includes(id)));
    if (inStage) return inStage;
  }
  return undefined;
}

// Tables first, since their names are also part of many columns' names.
export function matching(plan: Plan, search: string): PlanNode[] {
  if (!search.trim()) return [];
  const rank = ({ role, detail }: PlanNode) => (role === "scan" && hasWords([detail], search) ? detail.length : 1e9);
  return plan.nodes.filter(({ id, operator, detail, facts }) =>
    hasWords([`#${id}`, operator, detail, ...facts], search)).sort((left, right) => rank(left) - rank(right));
}
