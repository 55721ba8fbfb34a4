import { h } from "preact";
import type { Source } from "../data/source";
import type { Finding } from "../data/types";
import { counted } from "../format";
import { GrowingList } from "../parts/growing_list";
import { Banner, Notice } from "../parts/notice";
import { link, Route, setTitle } from "../route";
import { Filters } from "./filters";
import { FindingList } from "./finding_list";

const FILTERS = ["application_id", "app_name", "kind", "min_severity", "max_age", "search"];

function Nothing({ filtered, source: { live, complete } }: { filtered: boolean; source: Source }) {
  if (filtered) return <Notice title="No finding matches"><a href={link("findings")}>Clear the filters</a></Notice>;
  const verdict = complete
    ? "Nothing in these logs needs a fix."
    : "That is no all-clear: some input could not be read, or a run did not complete or was mostly idle.";
  return (
    <Notice title={live ? "No findings so far" : "No findings"}>
      <p>{live ? "They appear here while jobs run, as stages complete." : verdict}</p>
      <a href={link("applications")}>See the applications that were read</a>
    </Notice>
  );
}

export function FindingsPage({ source, parameters }: { source: Source; parameters: Route["parameters"] }) {
  setTitle("Findings");
  const filters = Object.fromEntries(FILTERS.map((name) => [name, parameters[name]?.trim()]));
  const request = { ...filters, order: parameters.order ?? "worst" };
  const view = (findings: Finding[]) => findings.length
    ? <div class="card flush"><FindingList findings={findings} /></div>
    : <Nothing filtered={Object.values(filters).some(Boolean)} source={source} />;
  return (
    <div class="page narrow">
      <h1>Findings</h1>
      <Filters parameters={parameters} live={source.live} />
      {source.omitted.findings > 0 &&
        <Banner text={`This report leaves out ${counted(source.omitted.findings, "lesser finding")}.`} />}
      <GrowingList source={source} subject={link("findings", request)} view={view}
                   load={(count) => source.findings(request, count)} />
    </div>
  );
}
