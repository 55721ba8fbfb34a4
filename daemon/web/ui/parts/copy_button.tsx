import { Component, h } from "preact";

// navigator.clipboard is missing on plain HTTP, which is how many teams serve their tools.
function copy(text: string): boolean {
  const focused = document.activeElement as HTMLElement | null;
  const field = document.body.appendChild(document.createElement("textarea"));
  field.className = "unseen";
  field.value = text;
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  focused?.focus();
  return copied;
}

export class CopyButton extends Component<{ label: string; text: string }, { outcome: string }> {
  private onClick = () => {
    this.setState({ outcome: copy(this.props.text) ? "Copied" : "Not copied" });
    setTimeout(() => this.setState({ outcome: "" }), 1500);
  };

  render() {
    const { label, text } = this.props;
    return <button class="small" title={text} aria-live="polite" onClick={this.onClick}>
      {this.state.outcome || label}
    </button>;
  }
}
