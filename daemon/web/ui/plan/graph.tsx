import { Component, h } from "preact";
import type { PlanNode } from "../data/types";
import { amend } from "../route";
import { Drawing } from "./drawing";
import { Folds, isFoldable, SMALL_PLAN } from "./folds";
import { Layout, layOut, shapeOf } from "./layout";
import type { Plan } from "./plan";
import type { PlanView } from "./view";

const FIRST_PAINT_MS = 30;

interface Props extends PlanView {
  unfolded: boolean;
}

// Decides which nodes are drawn, and lays them out again only when that changes.
export class Graph extends Component<Props, { painted: boolean }> {
  private timer = 0;
  private folds: Folds | undefined;
  private uncovered: PlanNode | undefined;
  private toggled: PlanNode | undefined;
  private latest: { plan: Plan; layout: Layout } | undefined;

  // A large plan takes a moment, so the rest of the page goes first.
  override componentDidMount() {
    this.timer = setTimeout(() => this.setState({ painted: true }), FIRST_PAINT_MS);
  }

  override componentDidUpdate() {
    this.toggled = undefined;
  }

  override componentWillUnmount() {
    clearTimeout(this.timer);
  }

  private onToggle = (node: PlanNode) => {
    this.folds?.toggle(node);
    this.toggled = node;
    this.forceUpdate();
  };

  // No finding starts out hidden, and neither does a node that has just been selected.
  private currentFolds(byDefault: boolean): Folds {
    const { heat: { plan }, selected } = this.props;
    if (this.folds?.byDefault !== byDefault) {
      this.folds = new Folds(byDefault);
      this.uncovered = undefined;
      for (const node of plan.nodes) if (node.finding_ids.length) this.folds.uncover(plan, node);
    }
    if (selected && selected !== this.uncovered) this.folds.uncover(plan, selected);
    this.uncovered = selected;
    return this.folds;
  }

  private layoutOf(plan: Plan): Layout {
    if (this.latest?.plan !== plan) {
      this.latest = { plan, layout: this.latest?.layout.shape === shapeOf(plan) ? this.latest.layout : layOut(plan) };
    }
    return this.latest.layout;
  }

  render() {
    if (!this.state.painted) return <div class="graph"><p class="loading" role="status">Laying out the plan…</p></div>;
    const { heat, selected, finding, lit, unfolded } = this.props;
    const large = heat.plan.nodes.length > SMALL_PLAN && heat.plan.nodes.some(isFoldable);
    const folds = this.currentFolds(large && !unfolded);
    const plan = folds.visible(heat.plan);
    return (
      <div class="graph">
        <Drawing plan={plan} layout={this.layoutOf(plan)} folds={folds} anchor={this.toggled} onToggle={this.onToggle}
                 heat={heat} selected={selected} finding={finding} lit={lit}>
          {large && (
            <button title="Broadcasts and subqueries" onClick={() => amend({ unfold: unfolded ? undefined : "all" })}>
              {unfolded ? "Fold" : "Unfold all"}
            </button>
          )}
        </Drawing>
      </div>
    );
  }
}
