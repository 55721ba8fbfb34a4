import { Component, h } from "preact";
import { Menu, Options, Switch } from "../parts/choice";
import { amend, Route } from "../route";
import { KINDS } from "../words";

const TYPING_PAUSE_MS = 200;
const SEVERITIES: Options = [["", "Any severity"], ["warning", "Warning and up"], ["critical", "Critical"]];
const AGES: Options = [["", "Any time"], ["1h", "Last hour"], ["24h", "Last day"], ["7d", "Last week"]];

// Keeps what is being typed to itself, and tells the address after a pause.
class Search extends Component<{ value: string }, { typed: string | undefined }> {
  private timer = 0;

  override componentWillReceiveProps({ value }: { value: string }) {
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
    return <input type="search" aria-label="Search" placeholder="Search jobs, users, tables, keys"
                  value={this.state.typed ?? this.props.value} onInput={this.onInput} />;
  }
}

export function Filters({ parameters, live }: { parameters: Route["parameters"]; live: boolean }) {
  const menu = (name: string, label: string, options: Options) =>
    <Menu label={label} options={options} value={parameters[name] ?? ""} onChoose={(to) => amend({ [name]: to })} />;
  const chip = (name: string, label: string) => parameters[name] && (
    <button class="chip" title="Remove this filter" onClick={() => amend({ [name]: undefined })}>
      <span>{label} <b>{parameters[name]}</b></span> ✕
    </button>
  );
  return (
    <div class="filters" role="search">
      <Search value={parameters.search ?? ""} />
      {menu("min_severity", "Severity", SEVERITIES)}
      {menu("kind", "Kind", [["", "Any kind"], ...KINDS])}
      {live && menu("max_age", "Age", AGES)}
      <Switch label="Order" options={[["worst", "Worst"], ["newest", "Newest"]]} value={parameters.order ?? "worst"}
              onChoose={(order) => amend({ order })} />
      {chip("app_name", "Job")}
      {chip("application_id", "Application")}
    </div>
  );
}
