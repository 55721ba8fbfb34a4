import type { StageRow } from "../data/types";

function overlap(left: StageRow, right: StageRow): boolean {
  return left.start_ms < right.start_ms + right.duration_ms && right.start_ms < left.start_ms + left.duration_ms;
}

// Stages that ran at the same time go in different lanes. The longest choose first, and so gather at the top.
export function lanesOf<Item extends { stage: StageRow }>(items: Item[]): Item[][] {
  const lanes: Item[][] = [];
  for (const item of [...items].sort((left, right) => right.stage.duration_ms - left.stage.duration_ms)) {
    const free = lanes.find((lane) => !lane.some(({ stage }) => overlap(stage, item.stage)));
    if (free) free.push(item);
    else lanes.push([item]);
  }
  return lanes;
}
