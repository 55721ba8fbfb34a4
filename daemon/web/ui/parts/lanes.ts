export interface Period {
  start_ms: number;
  duration_ms: number;
}

function overlap(left: Period, right: Period): boolean {
  return left.start_ms < right.start_ms + right.duration_ms && right.start_ms < left.start_ms + left.duration_ms;
}

// What ran at the same time goes in different lanes. The longest choose first, and so gather at the top.
export function lanesOf<Item extends Period>(items: Item[]): Item[][] {
  const lanes: Item[][] = [];
  for (const item of [...items].sort((left, right) => right.duration_ms - left.duration_ms)) {
    const free = lanes.find((lane) => !lane.some((other) => overlap(other, item)));
    if (free) free.push(item);
    else lanes.push([item]);
  }
  return lanes;
}
