import { Component, h } from "preact";

// Draws to the width that it is given, so that a chart's text keeps its size.
export class Measured extends Component<{ view: (width: number) => JSX.Element }, { width: number }> {
  private observer = new ResizeObserver(() => this.setState({ width: this.base?.clientWidth ?? 0 }));

  override componentDidMount() {
    this.observer.observe(this.base);
  }

  override componentWillUnmount() {
    this.observer.disconnect();
  }

  render() {
    return <div class="measured">{this.state.width > 0 && this.props.view(this.state.width)}</div>;
  }
}
