export const PART_NAMES: Record<string, string> = {
  busy: "busy",
  cpu: "JVM CPU",
  gc: "garbage collection",
  fetch_wait: "waiting for shuffle data",
  overhead: "task overhead",
  failed: "failed attempts",
  other: "I/O, Python or other waits",
  no_job: "no query",
  driver: "waiting for the driver",
  few_tasks: "too few tasks",
  tail: "waiting for last tasks",
  scheduling: "scheduling",
};

// A smaller share of the core time is drawn, but left out of a legend.
export const LEAST_NAMED = 0.005;
