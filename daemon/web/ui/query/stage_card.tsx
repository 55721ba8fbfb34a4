import { h } from "preact";
import type { Finding, Stage } from "../data/types";
import { bytes, count, duration } from "../format";
import { StatusBadge } from "../parts/badges";
import { Menu } from "../parts/choice";
import { Figures, HistoryLink } from "../parts/figures";
import { isAbout, stageKey, stageName } from "../words";
import { selectStage } from "./selection";
import { TaskPlot } from "./task_plot";

export function StageCard({ stages, stage, finding }: { stages: Stage[]; stage: Stage; finding: Finding | undefined }) {
  const own = finding && isAbout(finding, stage) ? finding : undefined;
  return (
    <section class="card tasks">
      <header>
        <h2>Tasks of</h2>
        <Menu label="Stage" value={stageKey(stage)} onChoose={selectStage}
              options={stages.map((each) => [stageKey(each), `${stageName(each)} · ${duration(each.duration_ms)}`])} />
        <StatusBadge status={stage.status} />
        <HistoryLink url={stage.history_url} />
      </header>
      {stage.tasks?.length
        ? <TaskPlot key={stageKey(stage)} stage={stage} tasks={stage.tasks}
                    featured={stage.tasks.find((task) => task.time_ms === own?.evidence.task_ms)}
                    suspect={own?.cause === "slow_executor" ? String(own.evidence.executor) : undefined} />
        : <p class="muted">Tasks are kept for the longest stages and for those with findings.</p>}
      <Figures figures={[
        ["Tasks", count(stage.task_count)],
        ["Median", stage.median_task && duration(stage.median_task.time_ms)],
        ["Failed attempts", stage.failed_tasks && count(stage.failed_tasks)],
        ["Input", stage.input_bytes && bytes(stage.input_bytes)],
        ["Shuffle read", stage.shuffle_read_bytes && bytes(stage.shuffle_read_bytes)],
        ["Shuffle write", stage.shuffle_write_bytes && bytes(stage.shuffle_write_bytes)],
        ["Spill", stage.memory_spill_bytes && bytes(stage.memory_spill_bytes)],
        ["Spill on disk", stage.disk_spill_bytes && bytes(stage.disk_spill_bytes)],
      ]} />
    </section>
  );
}
