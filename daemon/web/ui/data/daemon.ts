import { Parameters, queryString } from "../route";
import type { Problem } from "./fleet_types";
import { Recent } from "./recent";
import { Gone, Listing, Source } from "./source";

const LARGEST_PAGE = 1000;
const TIMEOUT_MS = 30_000;

const answers = new Recent<{ etag: string; body: unknown }>();

async function refusal(response: Response): Promise<Error> {
  // A proxy's own error page is not JSON.
  const body: { error?: string } = await response.json().catch(() => ({}));
  const message = body.error ?? `the server answered with status ${response.status}`;
  return response.status === 410 ? new Gone(message) : new Error(message);
}

// An answer that has not changed is the same object as before, so nothing is drawn again.
async function get<Body>(path: string, parameters: Parameters): Promise<Body> {
  // From the origin, since fetch refuses an address that holds a user's name and password.
  const url = `${location.origin}${location.pathname.replace(/\/?$/, "/")}api/v1/${path}${queryString(parameters)}`;
  const known = answers.get(url);
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(), TIMEOUT_MS);
  const response = await fetch(url, {
    headers: known ? { "If-None-Match": known.etag } : {},
    cache: "no-store",
    signal: timeout.signal,
  }).catch(() => Promise.reject(new Error("sparkwatch cannot be reached")));
  if (known && response.status === 304) return known.body as Body;
  if (!response.ok) throw await refusal(response);
  const body: Body = await response.json();
  answers.set(url, { etag: response.headers.get("ETag") ?? "", body });
  return body;
}

// A page can be short without being the last.
async function list<Item>(name: string, filters: Parameters, count: number): Promise<Listing<Item>> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const limit = Math.min(count - items.length, LARGEST_PAGE);
    const page = await get<Record<string, unknown>>(name, { ...filters, limit, cursor });
    items.push(...(page[name] as Item[]));
    cursor = (page.next_cursor as string | null) ?? undefined;
  } while (cursor && items.length < count);
  return { items, more: cursor !== undefined };
}

export const daemon: Source = {
  live: true,
  hasHistory: true,
  complete: false,
  omitted: { findings: 0, applications: 0 },
  async unread() {
    const { directories } = await get<{ directories: { path: string; problem: string | null }[] }>("status", {});
    return directories.flatMap(({ path, problem }) =>
      (problem ? [`Logs in \`${path}\` are not being read, so these pages may be out of date. ${problem}`] : []));
  },
  problems: async () => (await get<{ problems: Problem[] }>("problems", { max_age: "24h" })).problems,
  fleet: (filters, count) => get("jobs", { ...filters, order: "recoverable", limit: Math.min(count, LARGEST_PAGE) }),
  job: (parameters) => get("job", parameters),
  compare: (parameters) => get("compare", parameters),
  findings: (filters, count) => list("findings", filters, count),
  applications: (filters, count) => list("applications", filters, count),
  application: (parameters) => get("application", parameters),
  query: (parameters) => get("query", parameters),
};
