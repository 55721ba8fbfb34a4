// The panels on named streams, for the fleet or, with a matcher, for one job.
import { lines } from "./panels.js";
import { series, worstStreams } from "./queries.js";

const MOST_STREAMS = 10;

const gauges = [
  ["Batch time", "batch_duration_seconds", "s", "How long the latest micro-batch took."],
  ["Watermark lag", "watermark_lag_seconds", "s", "From the watermark to the batch's start."],
  ["Backlog", "backlog", "short", "What is still unread, if the source says, in the unit that the legend gives.", "unit"],
  ["Rows coming in", "input_rows_per_second", "rowsps", "A stream falls behind while this is above what it processes."],
  ["Rows processed", "processed_rows_per_second", "rowsps", "The rate at which the latest batch worked."],
  ["State", "state_bytes", "bytes", "The memory of all stateful operators."],
];

export const streamPanels = (...matchers) =>
  gauges.map(([title, name, unit, description, extra]) => {
    const labels = ["app_name", "stream", ...(extra ? [extra] : [])];
    return lines(title, `${description} The ${MOST_STREAMS} highest streams of this range.`, unit,
      worstStreams(series(`stream_${name}`, ...matchers), MOST_STREAMS, labels.join(", ")),
      labels.map((label) => `{{${label}}}`).join(" ")).noValue("No streams");
  });
