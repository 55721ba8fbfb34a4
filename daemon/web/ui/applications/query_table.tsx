import { h } from "preact";
import type { Finding, QueryRow } from "../data/types";
import { bytes, counted, duration, lost, UNKNOWN } from "../format";
import { StatusBadge } from "../parts/badges";
import { Bar } from "../parts/figures";
import { link } from "../route";
import { kindName, queryName } from "../words";

export type QueryOrder = "duration" | "lost" | "start";

const RANK: Record<QueryOrder, (query: QueryRow) => number> = {
  duration: (query) => -query.duration_ms,
  lost: (query) => -(query.lost_seconds ?? 0),
  start: (query) => query.start_ms,
};

export function inOrder(queries: QueryRow[], order: QueryOrder): QueryRow[] {
  return [...queries].sort((left, right) => RANK[order](left) - RANK[order](right));
}

interface Props {
  application: string;
  queries: QueryRow[];
  findings: Finding[];
}

export function QueryTable({ application, queries, findings }: Props) {
  // A stream's finding is counted on the batch that showed it to recur, and speaks of its worst.
  const worstBatch = ({ id, batch }: QueryRow) => batch !== null && findings.map((finding) =>
    finding.execution_id === id && "worst_batch" in finding.evidence &&
      <span class={`badge ${finding.severity}`}>worst {kindName(finding).toLowerCase()}</span>);
  const longest = Math.max(1, ...queries.map((query) => query.duration_ms));
  const row = (query: QueryRow) => (
    <tr key={String(query.key)}>
      <td class="name">
        <div>
          {query.kept
            ? <a href={link("query", { application, query: query.key })}>{queryName(query)}</a>
            : <span title="Only the plans of the slowest queries, and of those with findings, are kept">
              {queryName(query)}
            </span>}
          {query.batch !== null && <span class="tag">batch {query.batch}</span>}
          <StatusBadge status={query.status} />
          {query.severity && <span class={`badge ${query.severity}`}>{counted(query.finding_count, "finding")}</span>}
          {worstBatch(query)}
          <span class="description" title={query.description}>{query.description}</span>
        </div>
      </td>
      <td class="number">{duration(query.duration_ms)}</td>
      <td class="chart optional">
        <Bar share={query.duration_ms / longest} />
        <Bar share={Math.min((query.lost_seconds ?? 0) * 1000, query.duration_ms) / longest} kind="lost" />
      </td>
      <td class="number">{lost(query.lost_seconds)}</td>
      <td class="number optional">{query.shuffle_bytes ? bytes(query.shuffle_bytes) : UNKNOWN}</td>
      <td class="number optional">{query.spill_bytes ? bytes(query.spill_bytes) : UNKNOWN}</td>
    </tr>
  );
  return (
    <table class="list">
      <thead>
        <tr>
          <th>Query</th><th class="number">Duration</th><td class="optional" />
          <th class="number"><i class="swatch lost" /> Lost</th>
          <th class="number optional">Shuffle</th><th class="number optional">Spill</th>
        </tr>
      </thead>
      <tbody>{queries.map(row)}</tbody>
    </table>
  );
}
