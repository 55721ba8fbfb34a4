import { h } from "preact";
import type { Severity, Status } from "../data/types";

export function SeverityBadge({ severity, count }: { severity: Severity; count?: number }) {
  return <span class={`badge ${severity}`}>{count === undefined ? severity : `${count} ${severity}`}</span>;
}

// Completed is the usual, and goes unsaid.
export function StatusBadge({ status }: { status: Status }) {
  return <span class={`badge ${status}`} hidden={status === "completed"}>{status}</span>;
}
