import { h } from "preact";
import type { CodegenGroup, Flow } from "../data/types";
import { duration, rows } from "../format";
import { classes } from "../parts/classes";
import { Pure } from "../parts/pure";
import type { Heat } from "./heat";
import { corner, Layout, rectangle } from "./layout";
import { groupName, Plan } from "./plan";

const STROKE = { thinnest: 1.5, thickest: 16 };

// Its members, and a band from each to the next. A wide stroke of this makes one rounded shape.
export function groupShape(plan: Plan, layout: Layout, group: CodegenGroup): string {
  return plan.members(group).flatMap((node) => {
    const above = corner(layout.box(node));
    const bands = plan.inputs(node).filter((input) => plan.groupOf(input) === group).map((input) => {
      const { left, top, width } = corner(layout.box(input));
      return `M${above.left} ${above.top + above.height}h${width}L${left + width} ${top}h${-width}z`;
    });
    return [rectangle(layout.box(node)), ...bands];
  }).join("");
}

// What lies behind the nodes: codegen groups, and the flows of rows.
export class Backdrop extends Pure<{ plan: Plan; layout: Layout; heat: Heat }> {
  render() {
    const { plan, layout, heat } = this.props;
    const most = heat.plan.flows.reduce((largest, flow) => Math.max(largest, flow.rows ?? 0), 1);
    const line = (flow: Flow) => (
      <path class={classes("flow", flow.subquery && "subquery", flow.rows === null && "unknown")} d={layout.path(flow)}
            stroke-width={STROKE.thinnest + (STROKE.thickest - STROKE.thinnest) * Math.sqrt((flow.rows ?? 0) / most)}>
        <title>{flow.subquery && "Subquery: "}{flow.rows === null ? "rows not reported" : rows(flow.rows)}</title>
      </path>
    );
    const outline = (group: CodegenGroup) => {
      const shape = groupShape(plan, layout, group);
      return <g class={`group ${heat.ofGroup(group)}`}><path class="rim" d={shape} /><path d={shape} /></g>;
    };
    const label = (group: CodegenGroup) => plan.members(group).slice(0, 1).map((head) => {
      const { left, top, width } = corner(layout.box(head));
      return (
        <span class="group-name" style={{ left: left + width, top }}
              title="Spark runs these as one. The time is over all tasks, and includes waiting for other operators.">
          {groupName(group)}{group.duration_ms !== null && <b> {duration(group.duration_ms)}</b>}
        </span>
      );
    });
    return (
      <div aria-hidden="true">
        <svg width={layout.width} height={layout.height}>{plan.groups.map(outline)}{plan.flows.map(line)}</svg>
        {plan.groups.map(label)}
      </div>
    );
  }
}
