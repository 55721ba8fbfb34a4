import type { Finding, PlanNode } from "../data/types";
import type { Heat } from "./heat";

// An event on the window: the selected node may have been scrolled out of sight, and is wanted.
export const REVEAL_SELECTED = "reveal-selected";

// What the graph and the outline both show.
export interface PlanView {
  heat: Heat;
  selected: PlanNode | undefined;
  finding: Finding | undefined;
  lit: Set<PlanNode> | undefined; // the others fade
}

// The finding to mark a node with: the selected one, or else its worst.
export function markOf({ heat, finding }: PlanView, node: PlanNode): Finding | undefined {
  const findings = heat.plan.findingsOf(node);
  return findings.find((each) => each === finding) ?? findings[0];
}

export function fading({ lit, selected }: PlanView, node: PlanNode): string | false {
  return lit !== undefined && !lit.has(node) && node !== selected && "faded";
}

// A key handler that runs the action of the key, if it has one, in place of the browser's.
export function onKeys(actions: Record<string, () => void>) {
  return (event: KeyboardEvent) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
}
