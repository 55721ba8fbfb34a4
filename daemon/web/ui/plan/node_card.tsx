import { h } from "preact";
import type { Finding, PlanNode } from "../data/types";
import { bytes, duration, rows } from "../format";
import { classes } from "../parts/classes";
import { Pure } from "../parts/pure";
import { selectNode } from "../query/selection";
import { findingName } from "../words";
import { below, isFoldable, originalOf } from "./folds";
import type { Plan } from "./plan";

// Layout comes before drawing, so these are fixed, here and in graph.css.
export const CARD_WIDTH = 232;
const HEIGHTS = { name: 30, line: 17, flag: 40 };

function figuresOf(node: PlanNode): string[] {
  return [
    node.rows !== null && rows(node.rows),
    node.time_ms !== null && duration(node.time_ms),
    node.spill_bytes ? `${bytes(node.spill_bytes)} spill` : node.bytes !== null && bytes(node.bytes),
  ].filter((figure): figure is string => figure !== false);
}

export function cardHeight(node: PlanNode): number {
  if (originalOf(node) !== node) return HEIGHTS.name + HEIGHTS.line;
  const lines = Number(node.detail !== "") + Number(figuresOf(node).length > 0) + Number(isFoldable(node));
  return HEIGHTS.name + lines * HEIGHTS.line + (node.finding_ids.length ? HEIGHTS.flag : 0);
}

function tablesOf(nodes: PlanNode[]): Set<string> {
  return new Set(nodes.filter(({ role }) => role === "scan").map(({ detail }) => detail).filter(Boolean));
}

function contents(whole: Plan, node: PlanNode): string {
  const hidden = below(whole, node);
  return [`${hidden.length} more`, ...tablesOf(hidden)].join(" · ");
}

interface Props {
  node: PlanNode;
  left: number;
  top: number;
  finding: Finding | undefined;
  whole: Plan;
  folded: boolean;
  onToggle: (node: PlanNode) => void;
  look: string;
  selected: boolean;
}

export class NodeCard extends Pure<Props> {
  render() {
    const { node, left, top, finding, whole, folded, onToggle, look, selected } = this.props;
    const style = { left, top, width: CARD_WIDTH, height: cardHeight(node) };
    const original = originalOf(node);
    if (original !== node) {
      return (
        <div class={`node pointer ${look}`} style={style} aria-hidden="true" onClick={() => selectNode(original)}>
          <div class="name"><b>{node.operator}</b><span class="tag">reused</span></div>
          <div class="fold">{[`↪ same as #${original.id}`, ...tablesOf(below(whole, original))].join(" · ")}</div>
        </div>
      );
    }
    const readers = whole.readers(node).length;
    const figures = figuresOf(node);
    return (
      <div id={`node-${node.id}`} role="option" aria-selected={String(selected)} onClick={() => selectNode(node)}
           class={classes("node", look, folded && "folded", finding && `marked ${finding.severity}`)}
           style={style}>
        <div class="name">
          <b title={node.operator}>{node.operator}</b>
          {readers > 1 && <span class="tag" title="Computed once, and read in several places">shared ×{readers}</span>}
          <small>#{node.id}</small>
        </div>
        {node.detail && <div class="detail" title={node.detail}>{node.detail}</div>}
        {figures.length > 0 && <div class="numbers">{figures.map((figure) => <span>{figure}</span>)}</div>}
        {isFoldable(node) &&
          <div class="fold" onClick={() => onToggle(node)}>{folded ? `▸ ${contents(whole, node)}` : "▾ fold"}</div>}
        {finding && (
          <div class="flag" title={finding.summary}><b>{findingName(finding)}</b><div>{finding.caption}</div></div>
        )}
      </div>
    );
  }
}
