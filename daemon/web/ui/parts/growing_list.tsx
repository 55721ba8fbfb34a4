import { Component, h } from "preact";
import type { Listing, Source } from "../data/source";
import { Remote } from "./remote";

const STEP = 50;

interface Props<Item> {
  source: Source;
  request: string;
  load: (count: number) => Promise<Listing<Item>>;
  view: (items: Item[]) => JSX.Element;
}

// The start of a long list, and a button for more of it.
export class GrowingList<Item> extends Component<Props<Item>, { count: number }> {
  override state = { count: STEP };

  render() {
    const { source, request, load, view } = this.props;
    const { count } = this.state;
    const withButton = ({ items, more }: Listing<Item>) => (
      <div>
        {view(items)}
        {more && <button class="more" onClick={() => this.setState({ count: count + STEP })}>Show more</button>}
      </div>
    );
    return <Remote source={source} request={`${request} ${count}`} load={() => load(count)} view={withButton} />;
  }
}
