// What a query's page has selected, from its address. A finding brings its node and its stage with it.
import type { Finding, PlanNode, Query, Stage } from "../data/types";
import { Plan, sameNode } from "../plan/plan";
import { amend, Route } from "../route";
import { isAbout, stageKey } from "../words";

const NO_NODE = "none";

export interface Selection {
  finding: Finding | undefined;
  node: PlanNode | undefined;
  stage: Stage | undefined;
  spotlight: Stage | undefined; // a stage that the user chose, whose operators stand out
}

function longest(stages: Stage[]): Stage | undefined {
  return [...stages].sort((left, right) => right.duration_ms - left.duration_ms)[0];
}

export function nodesIn(plan: Plan, stage: Stage): PlanNode[] {
  return plan.nodes.filter((node) => node.stage_ids.includes(stage.id));
}

const TELLING_ROLES = ["write", "python", "window", "join", "generate", "scan", "cache_scan", "aggregate", "sort"];

// The operator that says most about a stage.
export function mainNode(plan: Plan, stage: Stage): PlanNode | undefined {
  // Of several joins, the lowest is the one that reads the stage's shuffles.
  const nodes = nodesIn(plan, stage).reverse();
  const flagged = nodes.filter((node) => node.finding_ids.some((id) => stage.finding_ids.includes(id)));
  return [...flagged, ...TELLING_ROLES.flatMap((role) => nodes.filter((node) => node.role === role)), ...nodes][0];
}

export function selectionOf(query: Query, plan: Plan, parameters: Route["parameters"]): Selection {
  const { findings } = query;
  const chosen = findings.find(({ id }) => id === parameters.finding);
  const finding = chosen ?? findings.find((each) => !each.caused_by) ?? findings[0];
  // A hint that nobody chose must not draw the eye from where the time went.
  const leading = chosen ?? (finding?.severity === "info" ? undefined : finding);
  const flaggedNode = leading && plan.nodes.find(({ finding_ids }) => finding_ids.includes(leading.id));
  const flaggedStages = query.stages.filter((stage) => leading && isAbout(leading, stage));
  const spotlight = query.stages.find((stage) => stageKey(stage) === parameters.stage);
  const implied = spotlight ? mainNode(plan, spotlight) : flaggedNode;
  return {
    finding,
    node: parameters.node === undefined ? implied : plan.byId.get(Number(parameters.node)),
    stage: spotlight ?? longest(flaggedStages) ?? longest(query.stages),
    spotlight,
  };
}

export function selectFinding({ id }: Finding): void {
  amend({ finding: id, node: undefined, stage: undefined });
}

export function selectStage(key: string): void {
  amend({ stage: key, node: undefined });
}

export function selectNode({ id }: PlanNode): void {
  amend({ node: id });
}

// Ids change when AQE plans a running query again, so the address has to follow the operator.
export function followNode(node: PlanNode, before: Plan, after: Plan): void {
  const same = sameNode(node, before, after);
  if (same?.id !== node.id) amend({ node: same?.id ?? NO_NODE });
}

export function selectNothing(): void {
  amend({ node: NO_NODE, stage: undefined });
}
