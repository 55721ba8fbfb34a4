import { h } from "preact";
import { Menu, Options, Switch } from "../parts/choice";
import { Search } from "../parts/search";
import { amend, Route } from "../route";
import { KINDS } from "../words";

const SEVERITIES: Options = [["", "Any severity"], ["warning", "Warning and up"], ["critical", "Critical"]];
const AGES: Options = [["", "Any time"], ["1h", "Last hour"], ["24h", "Last day"], ["7d", "Last week"]];

export function FilterChip({ name, label, value }: { name: string; label: string; value: string }) {
  return (
    <button class="chip" title="Remove this filter" onClick={() => amend({ [name]: undefined })}>
      <span>{label} <b>{value}</b></span> ✕
    </button>
  );
}

export function Filters({ parameters, live }: { parameters: Route["parameters"]; live: boolean }) {
  const menu = (name: string, label: string, options: Options) =>
    <Menu label={label} options={options} value={parameters[name] ?? ""} onChoose={(to) => amend({ [name]: to })} />;
  const chip = (name: string, label: string) =>
    parameters[name] && <FilterChip name={name} label={label} value={parameters[name] ?? ""} />;
  return (
    <div class="filters" role="search">
      <Search value={parameters.search ?? ""} hint="Search jobs, users, operators and keys" />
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
