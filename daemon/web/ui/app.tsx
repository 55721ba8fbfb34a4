import { Component, h } from "preact";
import { ApplicationPage } from "./applications/application_page";
import { ApplicationsPage } from "./applications/applications_page";
import { ComparePage } from "./compare/compare_page";
import type { Source } from "./data/source";
import { FindingsPage } from "./findings/findings_page";
import { FleetPage } from "./fleet/fleet_page";
import { JobPage } from "./fleet/job_page";
import { Banner, Notice } from "./parts/notice";
import { Remote } from "./parts/remote";
import { ThemeButton } from "./parts/theme_button";
import { QueryPage } from "./query/query_page";
import { currentRoute, link, Route } from "./route";
import { rememberScrolling, restoreScrolling } from "./scrolling";

function Page({ source, route: { page, parameters } }: { source: Source; route: Route }) {
  switch (page) {
    case "":
    case "fleet":
      return <FleetPage source={source} parameters={parameters} />;
    case "job":
      return <JobPage source={source} parameters={parameters} />;
    case "compare":
      return <ComparePage source={source} parameters={parameters} />;
    case "findings":
      return <FindingsPage source={source} parameters={parameters} />;
    case "applications":
      return <ApplicationsPage source={source} parameters={parameters} />;
    case "application":
      return <ApplicationPage source={source} parameters={parameters} />;
    case "query":
      return <QueryPage source={source} parameters={parameters} />;
    default:
      return <Notice title="There is no such page"><a href={link("findings")}>See the findings</a></Notice>;
  }
}

// Routes with the same identity are one page, on which something else is selected.
function identity({ page, parameters }: Route): string {
  return [page, parameters.job, parameters.application, parameters.query].join("/");
}

function focusSearch(event: KeyboardEvent): void {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  document.querySelector<HTMLElement>("input[type=search]")?.focus();
}

export class App extends Component<{ source: Source }, { route: Route }> {
  override state = { route: currentRoute() };

  override componentDidMount() {
    rememberScrolling();
    addEventListener("keydown", focusSearch);
    addEventListener("hashchange", () => {
      const route = currentRoute();
      const moved = identity(route) !== identity(this.state.route);
      this.setState({ route }, () => {
        if (!moved) return;
        restoreScrolling();
        document.querySelector("main")?.focus({ preventScroll: true });
      });
    });
  }

  render() {
    const { source } = this.props;
    const { route } = this.state;
    const tab = (page: string, name: string) =>
      <a href={link(page)} aria-current={route.page === page && "page"}>{name}</a>;
    return (
      <div>
        <header class="top-bar">
          <a class="brand" href={link("fleet")} aria-label="sparkwatch">
            <svg viewBox="0 0 20 20" aria-hidden="true"><path d="M3 17v-4M7.7 17v-5M12.3 17V3M17 17v-4" /></svg>
            <span>sparkwatch</span>
          </a>
          <nav>{tab("fleet", "Fleet")}{tab("findings", "Findings")}{tab("applications", "Applications")}</nav>
          {!source.live && <span class="tag">Report</span>}
          <ThemeButton />
        </header>
        <main key={identity(route)} tabIndex={-1}>
          <Remote<string[]> source={source} subject="unread" quiet load={source.unread}
                            view={(texts) => <div class="unread">{texts.map((text) => <Banner text={text} />)}</div>} />
          <Page source={source} route={route} />
        </main>
      </div>
    );
  }
}
