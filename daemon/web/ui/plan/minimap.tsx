import type { Box, Point } from "dagre";
import { h } from "preact";
import type { PlanNode } from "../data/types";
import { Pure } from "../parts/pure";
import { groupShape } from "./backdrop";
import type { Heat } from "./heat";
import { Layout, rectangle } from "./layout";
import type { Plan } from "./plan";

const LARGEST = { width: 170, height: 130 };
const SHORTEST_SIDE = 36;

interface Props {
  plan: Plan;
  layout: Layout;
  heat: Heat;
  onPoint: (point: Point) => void;
}

// The whole plan in small, with its heat and its findings.
export class Minimap extends Pure<Props> {
  private onMouse = (event: MouseEvent) => {
    if (event.buttons !== 1) return;
    const { layout, onPoint } = this.props;
    const { left, top, width, height } = this.base.getBoundingClientRect();
    onPoint({
      x: (event.clientX - left) * (layout.width / width),
      y: (event.clientY - top) * (layout.height / height),
    });
  };

  // Outside of rendering, since it follows every scroll.
  show(visible: Box) {
    const { layout } = this.props;
    this.base.querySelector(".window")?.setAttribute("d", rectangle(visible));
    const whole = visible.width + 1 >= layout.width && visible.height + 1 >= layout.height;
    this.base.toggleAttribute("data-needless", whole);
  }

  render() {
    const { plan, layout, heat } = this.props;
    const scale = Math.min(LARGEST.width / layout.width, LARGEST.height / layout.height);
    const dot = (node: PlanNode, kind: string) => <path class={kind} d={rectangle(layout.box(node))} />;
    const marked = plan.nodes.filter((node) => node.finding_ids.length);
    return (
      <svg class="minimap" aria-hidden="true" viewBox={`0 0 ${layout.width} ${layout.height}`}
           width={Math.max(SHORTEST_SIDE, layout.width * scale)} height={Math.max(SHORTEST_SIDE, layout.height * scale)}
           preserveAspectRatio="none" onMouseDown={this.onMouse} onMouseMove={this.onMouse}>
        {plan.groups.map((group) => <path class={`area ${heat.ofGroup(group)}`} d={groupShape(plan, layout, group)} />)}
        {plan.nodes.map((node) => dot(node, heat.ofNode(node)))}
        {marked.map((node) => dot(node, `marked ${plan.findingsOf(node)[0]?.severity}`))}
        <path class="window" />
      </svg>
    );
  }
}
