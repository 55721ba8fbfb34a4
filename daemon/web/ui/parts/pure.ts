import { Component } from "preact";

// Is drawn again only when one of its properties has changed.
export abstract class Pure<Props extends object> extends Component<Props, object> {
  override shouldComponentUpdate(next: Props): boolean {
    const names = Object.keys(next) as (keyof Props & string)[];
    return names.some((name) => name !== "children" && next[name] !== this.props[name]);
  }
}
