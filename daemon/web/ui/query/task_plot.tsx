import { Component, h } from "preact";
import type { Stage, Task } from "../data/types";
import { counted } from "../format";
import { Switch } from "../parts/choice";
import { classes } from "../parts/classes";
import { Measured } from "../parts/measured";
import { Scatter, Size } from "./scatter";

const COLOURS = 6;

interface Props {
  stage: Stage;
  tasks: Task[];
  featured: Task | undefined; // the one that a finding speaks of
  suspect: string | undefined; // the executor that a finding blames
}

interface State {
  size: Size | undefined;
  isolated: string | undefined;
}

// Those with the slowest tasks first, since only a few colours can be told apart.
function executorsOf({ tasks, suspect }: Props): string[] {
  const bySlowest = [...tasks].sort((left, right) => right.time_ms - left.time_ms).map((task) => task.executor);
  return [...new Set([...bySlowest.filter((executor) => executor === suspect), ...bySlowest])];
}

// Rows, where bytes say little: a hot key compresses well, and some sources report no bytes.
function tellingSize({ stage: { median_task: median }, tasks }: Props): Size {
  if (!median?.bytes) return median?.rows ? "rows" : "bytes";
  const spread = (size: Size) => Math.max(...tasks.map((task) => task[size] ?? 0)) / (median[size] || 1);
  return spread("bytes") < 3 && spread("rows") > 2 * spread("bytes") ? "rows" : "bytes";
}

export class TaskPlot extends Component<Props, State> {
  render() {
    const { stage, tasks, featured, suspect } = this.props;
    const { size = tellingSize(this.props), isolated } = this.state;
    const executors = executorsOf(this.props);
    const named = executors.slice(0, COLOURS);
    // The first colour is an alarm, and is kept for the executor to blame.
    const colour = (executor: string) => classes(
      named.includes(executor) && `series-${named.indexOf(executor) + (suspect ? 0 : 1)}`,
      isolated !== undefined && isolated !== executor && "faded");
    const entry = (executor: string) => (
      <button class={colour(executor)} aria-pressed={String(executor === isolated)} title={stage.hosts?.[executor]}
              onClick={() => this.setState({ isolated: executor === isolated ? undefined : executor })}>
        <i class="swatch" />{executor === "driver" ? executor : `executor ${executor}`}
      </button>
    );
    return (
      <figure class="task-plot">
        <figcaption>
          <span>Time against</span>
          <Switch<Size> label="Size" options={[["bytes", "bytes read"], ["rows", "rows read"]]} value={size}
                        onChoose={(to) => this.setState({ size: to })} />
          {tasks.length !== stage.task_count &&
            <small>{counted(tasks.length, "attempt")} of {counted(stage.task_count, "task")}</small>}
        </figcaption>
        <Measured view={(width) =>
          <Scatter width={width} stage={stage} tasks={tasks} size={size} featured={featured}
                   colourOf={(task) => colour(task.executor)} />} />
        <div class="legend">
          {named.map(entry)}
          {executors.length > COLOURS && <span><i class="swatch" />{executors.length - COLOURS} more</span>}
          {tasks.some(({ outcome }) => outcome === "failed" || outcome === "killed") && <span>✕ failed or killed</span>}
          {tasks.some(({ outcome }) => outcome === "running") && <span>○ running, size unknown</span>}
          {!!stage.median_task?.[size] &&
            <span title="A task far above this line is slow for its size"><i class="dashes" />median's pace</span>}
        </div>
      </figure>
    );
  }
}
