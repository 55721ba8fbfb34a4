import { h } from "preact";
import type { Finding, PlanNode } from "../data/types";
import { bytes, duration, rows } from "../format";
import { classes } from "../parts/classes";
import { Pure } from "../parts/pure";
import { selectNode } from "../query/selection";
import { findingName } from "../words";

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
  const lines = Number(node.detail !== "") + Number(figuresOf(node).length > 0);
  return HEIGHTS.name + lines * HEIGHTS.line + (node.finding_ids.length ? HEIGHTS.flag : 0);
}

interface Props {
  node: PlanNode;
  left: number;
  top: number;
  finding: Finding | undefined;
  readers: number;
  look: string;
  selected: boolean;
}

export class NodeCard extends Pure<Props> {
  render() {
    const { node, left, top, finding, readers, look, selected } = this.props;
    const figures = figuresOf(node);
    return (
      <div id={`node-${node.id}`} role="option" aria-selected={String(selected)} onClick={() => selectNode(node)}
           class={classes("node", look, finding && `marked ${finding.severity}`)}
           style={{ left, top, width: CARD_WIDTH, height: cardHeight(node) }}>
        <div class="name">
          <b title={node.operator}>{node.operator}</b>
          {readers > 1 && <span class="tag" title="Computed once, and read in several places">shared ×{readers}</span>}
          <small>#{node.id}</small>
        </div>
        {node.detail && <div class="detail" title={node.detail}>{node.detail}</div>}
        {figures.length > 0 && <div class="numbers">{figures.map((figure) => <span>{figure}</span>)}</div>}
        {finding && (
          <div class="flag" title={finding.summary}><b>{findingName(finding)}</b><div>{finding.caption}</div></div>
        )}
      </div>
    );
  }
}
