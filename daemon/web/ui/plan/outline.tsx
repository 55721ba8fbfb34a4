import { Component, h } from "preact";
import type { Finding, PlanNode } from "../data/types";
import { UNKNOWN } from "../format";
import { classes } from "../parts/classes";
import { Bar } from "../parts/figures";
import { Pure } from "../parts/pure";
import { selectNode } from "../query/selection";
import { kindName } from "../words";
import type { Heat } from "./heat";
import { Entry, treeOf } from "./tree";
import { fading, markOf, onKeys, PlanView, REVEAL_SELECTED } from "./view";

const DEEPEST_INDENT = 12;

interface RowProps extends Entry {
  heat: Heat;
  finding: Finding | undefined;
  look: string | false;
  selected: boolean;
}

class Row extends Pure<RowProps> {
  render() {
    const { node, depth, branch, repeat, heat, finding, look, selected } = this.props;
    const reading = repeat ? undefined : heat.reading(node);
    return (
      <div id={repeat ? undefined : `line-${node.id}`} role="option" aria-selected={String(selected)}
           class={classes("line", look, repeat && "repeat")} onClick={() => selectNode(node)}>
        <small>{node.id}</small>
        <span class="operator" title={`${node.operator} ${node.detail}`}>
          <i class={classes("guides", branch && "branch")}
             style={{ width: `calc(${Math.min(depth, DEEPEST_INDENT)} * var(--indent))` }} />
          <b>{node.operator}</b>
          {finding && !repeat && <span class={`badge ${finding.severity}`}>{kindName(finding)}</span>}
          <span class="detail">{repeat ? "↑ shared, listed above" : node.detail}</span>
        </span>
        <Bar share={heat.share(reading?.value ?? 0)} kind={reading?.fused ? "fused" : ""} />
        <span class="value" title={reading?.fused ? "With the operators that are fused below it" : ""}>
          {reading ? heat.format(reading.value) : <span class="muted">{repeat ? "" : UNKNOWN}</span>}
        </span>
      </div>
    );
  }
}

export class Outline extends Component<PlanView, object> {
  override componentDidMount() {
    this.reveal();
    addEventListener(REVEAL_SELECTED, this.reveal);
  }

  override componentWillUnmount() {
    removeEventListener(REVEAL_SELECTED, this.reveal);
  }

  override componentDidUpdate(previous: PlanView) {
    if (previous.selected?.id !== this.props.selected?.id) this.reveal();
  }

  // Scrolls the outline, and never the page.
  private reveal = () => {
    const list = this.base;
    const row = list.querySelector<HTMLElement>("[aria-selected=true]");
    if (!row) return;
    const top = row.offsetTop - list.scrollTop;
    if (top < 0 || top + row.offsetHeight > list.clientHeight) list.scrollTop = row.offsetTop - list.clientHeight / 2;
  };

  render() {
    const { heat, selected } = this.props;
    const lines = treeOf(heat.plan);
    const order = lines.filter(({ repeat }) => !repeat).map(({ node }) => node);
    const at = selected ? order.indexOf(selected) : -1;
    const goTo = (index: number) => () => selectNode(order[Math.max(0, Math.min(order.length - 1, index))] as PlanNode);
    const onKeyDown = onKeys({ ArrowUp: goTo(at - 1), ArrowDown: goTo(at + 1), Home: goTo(0), End: goTo(Infinity) });
    return (
      <div class="outline" tabIndex={0} role="listbox" aria-label="The plan as an outline" onKeyDown={onKeyDown}
           aria-activedescendant={selected && `line-${selected.id}`}>
        {lines.map((line, index) =>
          <Row key={index} {...line} heat={heat} finding={markOf(this.props, line.node)}
               look={fading(this.props, line.node)} selected={line.node === selected && !line.repeat} />)}
      </div>
    );
  }
}
