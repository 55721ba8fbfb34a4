// Asks dagre where everything goes. The root is at the top, as in the outline.
import { Box, graphlib, layout as arrange, Point } from "dagre";
import type { CodegenGroup, Flow, PlanNode } from "../data/types";
import { CARD_WIDTH, cardHeight } from "./node_card";
import type { Plan } from "./plan";

export const MOST_NODES = 1500;

export interface Layout {
  shape: string;
  width: number;
  height: number;
  box(item: PlanNode | CodegenGroup): Box;
  route(flow: Flow): Point[];
}

// Equal for plans that have the same layout, such as a running query's from one moment to the next.
export function shapeOf({ nodes, flows }: Plan): string {
  return JSON.stringify([nodes.map((node) => [node.id, cardHeight(node)]), flows.map(({ from, to }) => [from, to])]);
}

export function layOut(plan: Plan): Layout {
  const graph = new graphlib.Graph({ compound: true });
  graph.setGraph({ nodesep: 20, edgesep: 12, ranksep: 22, marginx: 24, marginy: 24 });
  // Groups and nodes take their ids from one series. The prefix keeps them in the order of insertion.
  const name = (id: number) => `n${id}`;
  for (const group of plan.groups) graph.setNode(name(group.id), {});
  for (const node of plan.nodes) {
    graph.setNode(name(node.id), { width: CARD_WIDTH, height: cardHeight(node) });
    const group = plan.groupOf(node);
    if (group) graph.setParent(name(node.id), name(group.id));
  }
  for (const { from, to } of plan.flows) graph.setEdge(name(to), name(from), { weight: 1 });
  arrange(graph);
  return {
    shape: shapeOf(plan),
    width: graph.graph().width,
    height: graph.graph().height,
    box: ({ id }) => graph.node(name(id)),
    route: ({ from, to }) => graph.edge(name(to), name(from)).points,
  };
}

export function corner({ x, y, width, height }: Box) {
  return { left: x - width / 2, top: y - height / 2, width, height };
}
