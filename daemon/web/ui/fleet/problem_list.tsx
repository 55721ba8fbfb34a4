import { h } from "preact";
import type { Problem } from "../data/fleet_types";
import { FindingRow } from "../findings/finding_list";

// A problem that recurs is one row, with the cost of all its runs. It opens one of its findings.
export function ProblemList({ problems, alone = false }: { problems: Problem[]; alone?: boolean }) {
  return (
    <ul class="finding-list">
      {problems.map(({ finding, app_name, run_count, lost_seconds, lost_core_seconds }) =>
        <li key={`${finding.application_key} ${finding.id}`}>
          <FindingRow alone={alone} runs={run_count} finding={{
            ...finding, lost_seconds, lost_core_seconds, ...(run_count > 1 && { application_name: app_name }),
          }} />
        </li>)}
    </ul>
  );
}
