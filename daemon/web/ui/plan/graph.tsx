import type { Point } from "dagre";
import { Component, h } from "preact";
import type { PlanNode } from "../data/types";
import { classes } from "../parts/classes";
import { selectNode } from "../query/selection";
import { Backdrop } from "./backdrop";
import { corner, Layout, layOut, shapeOf } from "./layout";
import { Minimap } from "./minimap";
import { NodeCard } from "./node_card";
import type { Plan } from "./plan";
import { fading, markOf, onKeys, PlanView } from "./view";
import { Viewport } from "./viewport";

const ZOOM_STEP = 1.3;
const FIRST_PAINT_MS = 30;

class Drawing extends Component<PlanView & { layout: Layout }, object> {
  private viewport!: Viewport;
  private minimap: Minimap | null = null;
  private keepMinimap = (minimap: Minimap) => (this.minimap = minimap);
  private moveTo = (point: Point) => this.viewport.moveTo(point);

  override componentDidMount() {
    const part = (name: string) => this.base.querySelector(name) as HTMLElement;
    const onMove = () => this.minimap?.show(this.viewport.visible());
    this.viewport = new Viewport(part(".frame"), part(".extent"), part(".canvas"), onMove);
    this.open();
  }

  override componentDidUpdate(previous: PlanView & { layout: Layout }) {
    const { layout, selected } = this.props;
    if (layout !== previous.layout) this.open();
    else if (selected && selected.id !== previous.selected?.id) this.viewport.reveal(layout.box(selected));
  }

  private get start(): PlanNode {
    const { selected, heat } = this.props;
    return selected ?? heat.hottest[0]?.node ?? (heat.plan.nodes[0] as PlanNode);
  }

  private open() {
    this.viewport.open(this.props.layout, this.props.layout.box(this.start));
  }

  // Selects the nearest of the nodes that `among` offers.
  private step(among: (from: PlanNode) => PlanNode[]) {
    const { layout, selected } = this.props;
    const from = layout.box(this.start);
    const distance = (node: PlanNode) => Math.hypot(layout.box(node).x - from.x, 3 * (layout.box(node).y - from.y));
    const [nearest] = selected ? [...among(selected)].sort((a, b) => distance(a) - distance(b)) : [this.start];
    if (nearest) selectNode(nearest);
  }

  private beside(side: 1 | -1) {
    const { layout, heat } = this.props;
    this.step((from) => heat.plan.nodes.filter((node) =>
      side * (layout.box(node).x - layout.box(from).x) >= layout.box(from).width));
  }

  private zoomIn = () => this.viewport.zoom(ZOOM_STEP);
  private zoomOut = () => this.viewport.zoom(1 / ZOOM_STEP);
  private fit = () => this.viewport.fit();

  private onKeyDown = onKeys({
    "ArrowUp": () => this.step(this.props.heat.plan.readers),
    "ArrowDown": () => this.step(this.props.heat.plan.inputs),
    "ArrowLeft": () => this.beside(-1),
    "ArrowRight": () => this.beside(1),
    "+": this.zoomIn,
    "=": this.zoomIn,
    "-": this.zoomOut,
    "0": this.fit,
  });

  render() {
    const { layout, heat, selected } = this.props;
    const card = (node: PlanNode) => {
      const { left, top } = corner(layout.box(node));
      return <NodeCard key={node.id} node={node} left={left} top={top} finding={markOf(this.props, node)}
                       readers={heat.plan.readers(node).length} selected={node === selected}
                       look={classes(heat.ofNode(node), fading(this.props, node))} />;
    };
    return (
      <div class="drawing">
        <div class="frame" tabIndex={0} role="listbox" aria-label="The plan as a graph; arrow keys move along it"
             aria-activedescendant={selected && `node-${selected.id}`} onKeyDown={this.onKeyDown}>
          <div class="extent">
            <div class="canvas"><Backdrop layout={layout} heat={heat} />{heat.plan.nodes.map(card)}</div>
          </div>
        </div>
        <div class="zoom">
          <button aria-label="Zoom in" title="Zoom in (+, or Ctrl and the wheel)" onClick={this.zoomIn}>+</button>
          <button aria-label="Zoom out" title="Zoom out (-)" onClick={this.zoomOut}>−</button>
          <button title="Show the whole plan (0)" onClick={this.fit}>Fit</button>
        </div>
        <Minimap ref={this.keepMinimap} layout={layout} heat={heat} onPoint={this.moveTo} />
      </div>
    );
  }
}

// Outlives the graph, so that coming back from the outline is quick.
let latest: { plan: Plan; layout: Layout } | undefined;

function knownLayout(plan: Plan): Layout | undefined {
  if (latest?.plan !== plan) latest = latest?.layout.shape === shapeOf(plan) ? { ...latest, plan } : undefined;
  return latest?.layout;
}

// Lays out after the rest of the page has been painted, since a large plan takes a moment.
export class Graph extends Component<PlanView, object> {
  private timer = 0;

  override componentDidMount() {
    this.componentDidUpdate();
  }

  override componentDidUpdate() {
    clearTimeout(this.timer);
    const { plan } = this.props.heat;
    if (knownLayout(plan)) return;
    this.timer = setTimeout(() => {
      latest = { plan, layout: layOut(plan) };
      this.forceUpdate();
    }, FIRST_PAINT_MS);
  }

  override componentWillUnmount() {
    clearTimeout(this.timer);
  }

  render() {
    const { heat, selected, finding, lit } = this.props;
    const layout = knownLayout(heat.plan);
    return (
      <div class="graph">
        {layout
          ? <Drawing layout={layout} heat={heat} selected={selected} finding={finding} lit={lit} />
          : <p class="loading" role="status">Laying out the plan…</p>}
      </div>
    );
  }
}
