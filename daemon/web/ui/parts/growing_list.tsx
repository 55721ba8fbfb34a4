import { h } from "preact";
import type { Listing, Source } from "../data/source";
import { amend, currentRoute } from "../route";
import { Remote } from "./remote";

const STEP = 50;

interface Props<Item> {
  source: Source;
  subject: string;
  load: (count: number) => Promise<Listing<Item>>;
  view: (items: Item[]) => JSX.Element;
}

// A list's length is in the address, so that Back finds it again.
export function rowCount(): number {
  return Math.max(STEP, parseInt(currentRoute().parameters.rows ?? "") || 0);
}

export function MoreButton() {
  return <button class="more" onClick={() => amend({ rows: rowCount() + STEP })}>Show more</button>;
}

// The start of a long list, and a button for more of it.
export function GrowingList<Item>({ source, subject, load, view }: Props<Item>) {
  return <Remote source={source} subject={subject} detail={rowCount()} load={() => load(rowCount())}
                 view={({ items, more }: Listing<Item>) => <div>{view(items)}{more && <MoreButton />}</div>} />;
}
