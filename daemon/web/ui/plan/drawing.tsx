import type { Point } from "dagre";
import { Component, h } from "preact";
import type { PlanNode } from "../data/types";
import { classes } from "../parts/classes";
import { selectNode } from "../query/selection";
import { Backdrop } from "./backdrop";
import { Folds, isFoldable, originalOf, SMALL_PLAN } from "./folds";
import { corner, Layout } from "./layout";
import { Minimap } from "./minimap";
import { NodeCard } from "./node_card";
import type { Plan } from "./plan";
import { fading, markOf, onKeys, PlanView, REVEAL_SELECTED } from "./view";
import { Viewport } from "./viewport";

const ZOOM_STEP = 1.3;

interface Props extends PlanView {
  plan: Plan; // the part that is drawn
  layout: Layout;
  folds: Folds;
  anchor: PlanNode | undefined; // stays in its place when the layout changes
  onToggle: (node: PlanNode) => void;
}

export class Drawing extends Component<Props, object> {
  private viewport!: Viewport;
  private anchorSpot: Point | undefined;
  private minimap: Minimap | null = null;
  private keepMinimap = (minimap: Minimap) => (this.minimap = minimap);
  private reveal = () => this.viewport.reveal(this.props.layout.box(this.start));
  private moveTo = (point: Point) => this.viewport.moveTo(point);

  override componentDidMount() {
    const part = (name: string) => this.base.querySelector(name) as HTMLElement;
    const onMove = () => this.minimap?.show(this.viewport.visible());
    this.viewport = new Viewport(part(".frame"), part(".extent"), part(".canvas"), onMove);
    this.viewport.open(this.props.layout, this.props.layout.box(this.start));
    addEventListener(REVEAL_SELECTED, this.reveal);
  }

  override componentWillUnmount() {
    removeEventListener(REVEAL_SELECTED, this.reveal);
  }

  override componentWillUpdate({ anchor }: Props) {
    this.anchorSpot = anchor && this.viewport.spotOf(this.props.layout.box(anchor));
  }

  override componentDidUpdate(previous: Props) {
    const { layout, anchor, selected } = this.props;
    if (layout !== previous.layout) {
      this.viewport.resize(layout);
      if (anchor) this.viewport.moveTo(layout.box(anchor), this.anchorSpot);
      else this.viewport.centre(layout.box(this.start));
    } else if (selected && selected.id !== previous.selected?.id) {
      this.reveal();
    }
  }

  private get start(): PlanNode {
    const { plan, selected, heat } = this.props;
    const wanted = [selected, ...heat.hottest.map(({ node }) => node), ...plan.nodes];
    return wanted.find((node) => node && plan.byId.has(node.id)) as PlanNode;
  }

  // Selects the nearest of the nodes that `among` offers.
  private step(among: (from: PlanNode) => PlanNode[]) {
    const { layout, selected } = this.props;
    const from = layout.box(this.start);
    const distance = (node: PlanNode) => Math.hypot(layout.box(node).x - from.x, 3 * (layout.box(node).y - from.y));
    const [nearest] = selected ? [...among(this.start)].sort((a, b) => distance(a) - distance(b)) : [this.start];
    if (nearest) selectNode(originalOf(nearest));
  }

  private beside(side: 1 | -1) {
    const { layout, plan } = this.props;
    this.step((from) => plan.nodes.filter((node) => node === originalOf(node) &&
      side * (layout.box(node).x - layout.box(from).x) >= layout.box(from).width));
  }

  private zoomIn = () => this.viewport.zoom(ZOOM_STEP);
  private zoomOut = () => this.viewport.zoom(1 / ZOOM_STEP);
  private fit = () => this.viewport.fit();

  private onKeyDown = onKeys({
    "ArrowUp": () => this.step(this.props.plan.readers),
    "ArrowDown": () => this.step(this.props.plan.inputs),
    "ArrowLeft": () => this.beside(-1),
    "ArrowRight": () => this.beside(1),
    "Enter": () => isFoldable(this.start) && this.props.onToggle(this.start),
    "+": this.zoomIn,
    "=": this.zoomIn,
    "-": this.zoomOut,
    "0": this.fit,
  });

  render() {
    const { plan, layout, folds, heat, selected, onToggle, children } = this.props;
    const card = (node: PlanNode) => {
      const { left, top } = corner(layout.box(node));
      const original = originalOf(node);
      return <NodeCard key={node.id} node={node} left={left} top={top} finding={markOf(this.props, node)}
                       whole={heat.plan} folded={folds.isFolded(node)} onToggle={onToggle} selected={node === selected}
                       look={classes(node === original && heat.ofNode(node), fading(this.props, original))} />;
    };
    return (
      <div class="drawing">
        <div class="frame" tabIndex={0} role="listbox" aria-label="The plan as a graph; arrow keys move along it"
             aria-activedescendant={selected && `node-${selected.id}`} onKeyDown={this.onKeyDown}>
          <div class="extent">
            <div class="canvas"><Backdrop plan={plan} layout={layout} heat={heat} />{plan.nodes.map(card)}</div>
          </div>
        </div>
        <div class="zoom">
          <button aria-label="Zoom in" title="Zoom in (+, or Ctrl and the wheel)" onClick={this.zoomIn}>+</button>
          <button aria-label="Zoom out" title="Zoom out (-)" onClick={this.zoomOut}>−</button>
          <button title="Show the whole plan (0)" onClick={this.fit}>Fit</button>
          {children}
        </div>
        {heat.plan.nodes.length > SMALL_PLAN &&
          <Minimap ref={this.keepMinimap} plan={plan} layout={layout} heat={heat} onPoint={this.moveTo} />}
      </div>
    );
  }
}
