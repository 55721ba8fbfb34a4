// Asks dagre where a tree's nodes go. The root is at the top, as in the outline, and a join is above its left input.
// dagre is not told of codegen groups: boxes around them make a plan several times as wide, and as slow to lay out.
import { Box, graphlib, layout as arrange } from "dagre";
import type { Flow, PlanNode } from "../data/types";
import { CARD_WIDTH, cardHeight } from "./node_card";
import type { Plan } from "./plan";

export const MOST_NODES = 1500;
const GAP = 34;
const ROOM_FOR_BUTTONS = 36;

export interface Layout {
  shape: string;
  width: number;
  height: number;
  box(node: PlanNode): Box;
  path(flow: Flow): string;
}

// Equal for plans that have the same layout, such as a running query's from one moment to the next.
export function shapeOf({ nodes, flows }: Plan): string {
  return JSON.stringify([nodes.map((node) => [node.id, cardHeight(node)]), flows.map(({ from, to }) => [from, to])]);
}

// dagre keeps the order of insertion, unless names look like numbers.
function name(id: number): string {
  return `n${id}`;
}

// In a tree, a flow crosses one gap between two rows of nodes. It bends only there.
function pathOf(graph: graphlib.Graph, { from, to }: Flow): string {
  const [top, bottom] = [graph.node(name(to)), graph.node(name(from))];
  const y = graph.edge(name(to), name(from)).points[1]?.y ?? top.y;
  return `M${top.x} ${top.y}V${y - GAP / 2}C${top.x} ${y} ${bottom.x} ${y} ${bottom.x} ${y + GAP / 2}V${bottom.y}`;
}

export function layOut(plan: Plan): Layout {
  const graph = new graphlib.Graph();
  graph.setGraph({ ranker: "tight-tree", align: "DL", nodesep: 36, ranksep: GAP, marginx: 28, marginy: 28 });
  for (const node of plan.nodes) graph.setNode(name(node.id), { width: CARD_WIDTH, height: cardHeight(node) });
  for (const { from, to } of plan.flows) graph.setEdge(name(to), name(from), {});
  arrange(graph);
  return {
    shape: shapeOf(plan),
    width: graph.graph().width,
    height: graph.graph().height + ROOM_FOR_BUTTONS,
    box: ({ id }) => graph.node(name(id)),
    path: (flow) => pathOf(graph, flow),
  };
}

export function corner({ x, y, width, height }: Box) {
  return { left: x - width / 2, top: y - height / 2, width, height };
}

export function rectangle(box: Box): string {
  const { left, top, width, height } = corner(box);
  return `M${left} ${top}h${width}v${height}h${-width}z`;
}
