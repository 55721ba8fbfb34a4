// The figure by which a plan is coloured, and its bars are drawn.
import type { CodegenGroup, PlanNode } from "../data/types";
import { bytes, count, duration, Format } from "../format";
import type { Options } from "../parts/choice";
import type { Plan } from "./plan";

export type Measure = "time" | "rows" | "bytes" | "spill";

export const MEASURES: Options<Measure> =
  [["time", "Time"], ["rows", "Rows"], ["bytes", "Bytes"], ["spill", "Spill"]];

const FIELDS = { time: "time_ms", rows: "rows", bytes: "bytes", spill: "spill_bytes" } as const;
const FORMATS: Record<Measure, Format> = { time: duration, rows: count, bytes, spill: bytes };
const LEVELS = [0.02, 0.1, 0.3, 0.6];

export interface Reading {
  node: PlanNode;
  value: number;
  fused: boolean; // the time of the whole codegen group that this node heads
}

export class Heat {
  readonly format: Format;
  readonly hottest: Reading[];
  private readonly largest: number;
  private readonly readings = new Map<number, Reading>();

  constructor(readonly plan: Plan, readonly measure: Measure) {
    this.format = FORMATS[measure];
    for (const node of plan.nodes) {
      const value = node[FIELDS[measure]];
      if (value !== null) this.readings.set(node.id, { node, value, fused: false });
    }
    for (const group of plan.groups) {
      const [node] = plan.members(group);
      const value = this.fusedTime(group);
      if (node && value !== null) this.readings.set(node.id, { node, value, fused: true });
    }
    // Of equals, the lowest comes first: the others only pass on what it gave.
    this.hottest = [...this.readings.values()].filter(({ value }) => value > 0)
      .sort((left, right) => right.value - left.value || right.node.id - left.node.id);
    this.largest = this.hottest[0]?.value ?? 1;
  }

  // Spark times most fused operators only together, and that is often where the time is. It includes waiting, so
  // operators' own times are better where all have one.
  private fusedTime(group: CodegenGroup): number | null {
    const untimed = this.measure === "time" && this.plan.members(group).some((node) => node.time_ms === null);
    return untimed ? group.duration_ms : null;
  }

  reading(node: PlanNode): Reading | undefined {
    return this.readings.get(node.id);
  }

  share(value: number): number {
    return value / this.largest;
  }

  private level(value: number | null): string {
    return `heat-${LEVELS.filter((least) => this.share(value ?? 0) >= least).length}`;
  }

  ofNode(node: PlanNode): string {
    return this.level(node[FIELDS[this.measure]]);
  }

  ofGroup(group: CodegenGroup): string {
    return this.level(this.fusedTime(group));
  }
}
