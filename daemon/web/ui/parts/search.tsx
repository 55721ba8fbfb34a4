import { Component, h } from "preact";
import { amend } from "../route";

const TYPING_PAUSE_MS = 200;

interface Props {
  value: string;
  hint: string;
}

// Keeps what is being typed to itself, and tells the address after a pause.
export class Search extends Component<Props, { typed: string | undefined }> {
  private timer = 0;

  override componentWillReceiveProps({ value }: Props) {
    if (value === this.state.typed) this.setState({ typed: undefined });
  }

  override componentWillUnmount() {
    clearTimeout(this.timer);
  }

  private onInput = (event: Event) => {
    const typed = (event.target as HTMLInputElement).value;
    this.setState({ typed: typed === this.props.value ? undefined : typed });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => amend({ search: typed }), TYPING_PAUSE_MS);
  };

  render() {
    return <input type="search" aria-label="Search" placeholder={this.props.hint}
                  value={this.state.typed ?? this.props.value} onInput={this.onInput} />;
  }
}
