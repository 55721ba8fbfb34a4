import { h } from "preact";
import type { Problem } from "../data/fleet_types";
import type { Source } from "../data/source";
import { count } from "../format";
import { Remote } from "../parts/remote";
import { amend, link } from "../route";
import { ProblemList } from "./problem_list";

const LISTED = 4;

export function Attention({ source, all }: { source: Source; all: boolean }) {
  const period = source.live ? "the last day" : source.hasHistory && "the last day of these logs";
  const view = (problems: Problem[]) => (
    <section class="card flush attention">
      <header>
        <h2>Needs attention</h2>{period && <small>in {period}</small>}
        <a href={link("findings")}>See all findings</a>
      </header>
      <ProblemList problems={all ? problems : problems.slice(0, LISTED)} />
      {!problems.length && <p class="empty">No warning was raised{period && ` in ${period}`}.</p>}
      {problems.length > LISTED && (
        <button class="plain unfold" onClick={() => amend({ problems: all ? undefined : "all" })}>
          {all ? "Show fewer" : `Show ${count(problems.length - LISTED)} more`}
        </button>
      )}
    </section>
  );
  return <Remote source={source} subject="attention" quiet load={source.problems} view={view} />;
}
