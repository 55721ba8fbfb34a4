// All that a page shows follows from the address's fragment, so every view can be linked to, under any path prefix.
import type { Finding } from "./data/types";

export type Parameters = Record<string, string | number | undefined>;

export interface Route {
  page: string;
  parameters: Record<string, string | undefined>;
}

export function currentRoute(): Route {
  const [, page = "", search = ""] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page, parameters: Object.fromEntries(new URLSearchParams(search)) };
}

export function queryString(parameters: Parameters): string {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    value === undefined || value === "" ? [] : [`${encodeURIComponent(name)}=${encodeURIComponent(value)}`]);
  return pairs.length ? `?${pairs.join("&")}` : "";
}

export function link(page: string, parameters: Parameters = {}): string {
  return `#/${page}${queryString(parameters)}`;
}

export function findingLink(finding: Finding): string {
  const { application_key: application, query_key: query, id } = finding;
  return link(query === null ? "application" : "query", { application, query: query ?? undefined, finding: id });
}

// Changes what this page shows without a step in the history, so that Back leaves the page.
export function amend(changes: Parameters): void {
  const { page, parameters } = currentRoute();
  location.replace(link(page, { ...parameters, ...changes }));
}

export function setTitle(title: string): void {
  document.title = `${title} · sparkwatch`;
}
