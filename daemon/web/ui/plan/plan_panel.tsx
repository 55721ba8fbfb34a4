import { Component, h } from "preact";
import { counted } from "../format";
import { Options, Switch } from "../parts/choice";
import { followNode, nodesIn, Selection, selectNode, selectNothing } from "../query/selection";
import { amend, Route } from "../route";
import { Graph } from "./graph";
import { Heat, MEASURES } from "./heat";
import { MOST_NODES } from "./layout";
import { Outline } from "./outline";
import { matching, Plan } from "./plan";
import { SidePanel } from "./side_panel";
import { onKeys, PlanView } from "./view";

const VIEWS: Options = [["graph", "Graph"], ["outline", "Outline"], ["both", "Both"]];
const PRINT_EVENTS = ["beforeprint", "afterprint"];

interface Props {
  plan: Plan;
  selection: Selection;
  parameters: Route["parameters"];
}

export class PlanPanel extends Component<Props, { search: string }> {
  override state = { search: "" };
  private heat: Heat | undefined;
  private graphSeen = false; // it then stays, out of sight if need be, and so keeps its zoom and its folds
  private entered = "";
  private printing = false;

  // At once, since the browser lays out its pages straight after the event.
  private onPrint = ({ type }: Event) => {
    this.printing = type === "beforeprint";
    this.forceUpdate();
  };

  override componentDidMount() {
    for (const name of PRINT_EVENTS) addEventListener(name, this.onPrint);
  }

  override componentWillUnmount() {
    for (const name of PRINT_EVENTS) removeEventListener(name, this.onPrint);
  }

  override componentDidUpdate({ plan, selection: { node }, parameters }: Props) {
    const chosen = parameters.node !== undefined && parameters.node === this.props.parameters.node;
    if (node && chosen && plan !== this.props.plan) followNode(node, plan, this.props.plan);
  }

  // A new search begins at its best match, even if the selected operator is a lesser one. What was typed last may not
  // have been drawn yet.
  private nextMatch = () => {
    const { plan, selection: { node } } = this.props;
    const { search } = this.state;
    const matches = matching(plan, search);
    const next = matches[node && search === this.entered ? (matches.indexOf(node) + 1) % matches.length : 0];
    this.entered = search;
    if (next) selectNode(next);
  };

  private currentHeat(): Heat {
    const { plan, parameters, selection } = this.props;
    const kind = selection.finding?.kind;
    const timed = plan.nodes.some((node) => node.time_ms) || plan.groups.some((group) => group.duration_ms);
    const telling = kind === "spill" ? "spill" : kind === "fanout" || !timed ? "rows" : "time";
    const measure = MEASURES.find(([each]) => each === parameters.heat)?.[0] ?? telling;
    if (this.heat?.plan !== plan || this.heat.measure !== measure) this.heat = new Heat(plan, measure);
    return this.heat;
  }

  render() {
    const { plan, selection: { node, finding, spotlight }, parameters } = this.props;
    const { search } = this.state;
    const heat = this.currentHeat();
    const drawable = plan.nodes.length <= MOST_NODES;
    const shown = drawable ? VIEWS.find(([each]) => each === parameters.view)?.[0] ?? "graph" : "outline";
    this.graphSeen ||= shown !== "outline";
    const matches = matching(plan, search);
    const at = node ? matches.indexOf(node) : -1;
    const lit = search.trim() ? matches : spotlight && nodesIn(plan, spotlight);
    const view: PlanView = { heat, selected: node, finding, lit: lit && new Set(lit) };
    const clear = () => (search ? this.setState({ search: "" }) : selectNothing());
    return (
      <section class={`card flush plan showing-${shown}`} onKeyDown={onKeys({ Escape: clear })}>
        <header>
          <h2>Plan</h2>
          <small>{counted(plan.nodes.length, "operator")}{!drawable && ", too many for a graph"}</small>
          <label class="find">
            <input type="search" placeholder="Find" aria-label="Find an operator, table or column" value={search}
                   title="Find an operator, table or column (/); Enter goes to the next"
                   onInput={(event) => this.setState({ search: (event.target as HTMLInputElement).value })}
                   onKeyDown={onKeys({ Enter: this.nextMatch })} />
            <small role="status">{search.trim() && `${at + 1}/${matches.length}`}</small>
          </label>
          <Switch label="Heat" options={MEASURES} value={heat.measure} onChoose={(to) => amend({ heat: to })} />
          {drawable && <Switch label="View" options={VIEWS} value={shown} onChoose={(to) => amend({ view: to })} />}
        </header>
        <div class="panes">
          {shown !== "graph" && <Outline key="outline" {...view} />}
          {this.graphSeen && drawable && <Graph key="graph" {...view} unfolded={parameters.unfold === "all"} />}
          <SidePanel key="side" heat={heat} node={node} />
        </div>
        {this.printing && <div class="printed"><Outline {...view} /></div>}
      </section>
    );
  }
}
