import type { Point } from "dagre";
import { h } from "preact";
import type { CodegenGroup, Flow } from "../data/types";
import { duration, rows } from "../format";
import { classes } from "../parts/classes";
import { Pure } from "../parts/pure";
import type { Heat } from "./heat";
import { corner, Layout } from "./layout";
import { groupName } from "./plan";

const STROKE = { thinnest: 1.5, thickest: 16 };

// Rounds the corners of a line through the points.
function curve(points: Point[]): string {
  return points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0) return `M${x} ${y}`;
    if (!next) return `L${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  }).join("");
}

// What lies behind the nodes: codegen groups, and the flows of rows.
export class Backdrop extends Pure<{ layout: Layout; heat: Heat }> {
  render() {
    const { layout, heat } = this.props;
    const { flows, groups } = heat.plan;
    const most = flows.reduce((largest, flow) => Math.max(largest, flow.rows ?? 0), 1);
    const line = (flow: Flow) => (
      <path class={classes("flow", flow.subquery && "subquery", flow.rows === null && "unknown")}
            d={curve(layout.route(flow))}
            stroke-width={STROKE.thinnest + (STROKE.thickest - STROKE.thinnest) * Math.sqrt((flow.rows ?? 0) / most)}>
        <title>{flow.subquery && "Subquery: "}{flow.rows === null ? "rows not reported" : rows(flow.rows)}</title>
      </path>
    );
    const outline = (group: CodegenGroup) => (
      <div class={`group ${heat.ofGroup(group.duration_ms)}`} style={corner(layout.box(group))}>
        <span title="Spark runs these as one. Their time is over all tasks, and includes waiting for inputs.">
          {groupName(group)}{group.duration_ms !== null && <b> {duration(group.duration_ms)}</b>}
        </span>
      </div>
    );
    return (
      <div aria-hidden="true">
        {groups.map(outline)}
        <svg width={layout.width} height={layout.height}>{flows.map(line)}</svg>
      </div>
    );
  }
}
