import { Component, h } from "preact";
import type { PlanNode } from "../data/types";
import type { Heat } from "./heat";
import { Hottest } from "./hottest";
import { NodeDetails } from "./node_details";

interface Props {
  heat: Heat;
  node: PlanNode | undefined;
}

// Its buttons replace what it shows, themselves included, so it takes over their keyboard focus.
export class SidePanel extends Component<Props, object> {
  override componentWillUpdate({ node }: Props) {
    if (node?.id === this.props.node?.id) return;
    if (this.base.contains(document.activeElement)) this.base.focus({ preventScroll: true });
    this.base.scrollTop = 0;
  }

  render() {
    const { heat, node } = this.props;
    return (
      <aside tabIndex={-1}>
        <div key={String(node?.id)}>
          {node ? <NodeDetails plan={heat.plan} node={node} /> : <Hottest heat={heat} />}
        </div>
      </aside>
    );
  }
}
