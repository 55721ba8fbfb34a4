import type { Box, Point } from "dagre";
import { h } from "preact";
import { Pure } from "../parts/pure";
import type { Heat } from "./heat";
import { corner, Layout } from "./layout";

const LARGEST = { width: 170, height: 130 };
const SHORTEST_SIDE = 36;

interface Props {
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
    const { left, top, width, height } = corner(visible);
    this.base.querySelector(".window")?.setAttribute("d", `M${left} ${top}h${width}v${height}h${-width}z`);
    this.base.toggleAttribute("data-needless", width + 1 >= layout.width && height + 1 >= layout.height);
  }

  render() {
    const { layout, heat } = this.props;
    const { plan } = heat;
    const scale = Math.min(LARGEST.width / layout.width, LARGEST.height / layout.height);
    const rectangle = (box: Box, kind: string) => {
      const { left, top, width, height } = corner(box);
      return <rect class={kind} x={left} y={top} width={width} height={height} />;
    };
    const marked = plan.nodes.filter((node) => node.finding_ids.length);
    return (
      <svg class="minimap" aria-hidden="true" viewBox={`0 0 ${layout.width} ${layout.height}`}
           width={Math.max(SHORTEST_SIDE, layout.width * scale)} height={Math.max(SHORTEST_SIDE, layout.height * scale)}
           preserveAspectRatio="none" onMouseDown={this.onMouse} onMouseMove={this.onMouse}>
        <g>{plan.groups.map((group) => rectangle(layout.box(group), `area ${heat.ofGroup(group.duration_ms)}`))}</g>
        <g>{plan.nodes.map((node) => rectangle(layout.box(node), heat.ofNode(node)))}</g>
        <g>{marked.map((node) => rectangle(layout.box(node), `marked ${plan.findingsOf(node)[0]?.severity}`))}</g>
        <path class="window" />
      </svg>
    );
  }
}
