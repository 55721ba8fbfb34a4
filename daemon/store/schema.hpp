#pragma once

#include <array>

namespace sparkwatch {

// Entry n takes the state from schema version n to n + 1. Never edit a released entry: append one.
// Times are milliseconds since the epoch, and hashes are 64 bits stored as signed integers.
inline constexpr std::array kMigrations{
    R"sql(
CREATE TABLE directories (
  id INTEGER PRIMARY KEY,
  path TEXT NOT NULL UNIQUE,
  watched_at INTEGER NOT NULL,
  shard INTEGER NOT NULL,  -- of the latest scan
  shards INTEGER NOT NULL
);

CREATE TABLE logs (
  directory INTEGER NOT NULL REFERENCES directories ON DELETE CASCADE,
  name TEXT NOT NULL,
  found_at INTEGER NOT NULL,
  in_first_scan INTEGER NOT NULL,
  run INTEGER NOT NULL DEFAULT 0,  -- a hash of the log's key and its application's identity, or 0 until that is known
  mark_part INTEGER NOT NULL DEFAULT 0,
  mark_offset INTEGER NOT NULL DEFAULT 0,
  finished INTEGER,  -- the signature of its files, once it has ended or been given up
  PRIMARY KEY (directory, name)
) WITHOUT ROWID;

-- `members`, `stages`, `page` and `json` are parts of the API's answers, ready to send.
CREATE TABLE applications (
  run INTEGER PRIMARY KEY,
  app_name TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  queries INTEGER NOT NULL DEFAULT 0,  -- triggers keep these five
  infos INTEGER NOT NULL DEFAULT 0,
  warnings INTEGER NOT NULL DEFAULT 0,
  criticals INTEGER NOT NULL DEFAULT 0,
  lost_ms INTEGER NOT NULL DEFAULT 0,
  searchable TEXT NOT NULL,
  members TEXT NOT NULL
);
CREATE INDEX applications_by_start ON applications (started_at);
CREATE INDEX applications_of_job ON applications (app_name, started_at);
CREATE INDEX applications_empty ON applications (updated_at) WHERE queries = 0;

CREATE TABLE queries (
  run INTEGER NOT NULL,
  key INTEGER NOT NULL,  -- the execution's id, or -1 minus the id of a job without SQL
  app_name TEXT NOT NULL,
  duration_ms INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  dated_at INTEGER NOT NULL,  -- the oldest go first when the state is full
  bytes INTEGER NOT NULL,
  members TEXT NOT NULL,
  stages TEXT NOT NULL,
  page BLOB NOT NULL,  -- zstd; empty for a query that is only listed
  UNIQUE (run, key)
);
CREATE INDEX queries_by_duration ON queries (run, duration_ms);
CREATE INDEX queries_by_update ON queries (updated_at);
CREATE INDEX queries_by_date ON queries (dated_at);
CREATE INDEX queries_of_job ON queries (app_name, dated_at);

-- The room that each job's queries take.
CREATE TABLE jobs (app_name TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;
CREATE TRIGGER query_added AFTER INSERT ON queries BEGIN
  INSERT INTO jobs VALUES (new.app_name, new.bytes) ON CONFLICT DO UPDATE SET bytes = bytes + new.bytes;
  UPDATE applications SET queries = queries + 1 WHERE run = new.run;
END;
CREATE TRIGGER query_changed AFTER UPDATE OF bytes ON queries BEGIN
  UPDATE jobs SET bytes = bytes + new.bytes - old.bytes WHERE app_name = old.app_name;
END;
CREATE TRIGGER query_removed AFTER DELETE ON queries BEGIN
  UPDATE jobs SET bytes = bytes - old.bytes WHERE app_name = old.app_name;
  DELETE FROM jobs WHERE app_name = old.app_name AND bytes = 0;
  UPDATE applications SET queries = queries - 1 WHERE run = old.run;
END;

CREATE TABLE findings (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  run INTEGER NOT NULL,
  id TEXT NOT NULL,
  query_key INTEGER NOT NULL,  -- the query that shows it
  application_id TEXT NOT NULL,
  app_name TEXT NOT NULL,
  kind TEXT NOT NULL,
  severity INTEGER NOT NULL,  -- 0 info, 1 warning, 2 critical
  root INTEGER NOT NULL,
  lost_ms INTEGER NOT NULL,  -- -1 if it is not known
  unit INTEGER NOT NULL,  -- the key of the query that was reviewed last
  observed_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  tentative INTEGER NOT NULL,  -- stands only if its execution's last review repeats it
  open INTEGER NOT NULL,  -- may come again above the mark, so retention must leave it
  counted INTEGER NOT NULL,
  counted_lost_seconds REAL NOT NULL,
  searchable TEXT NOT NULL,
  json TEXT NOT NULL,
  UNIQUE (run, id)
);
CREATE INDEX newest_findings ON findings (severity, observed_at);
CREATE INDEX newest_findings_by_application_id ON findings (application_id, severity, observed_at);
CREATE INDEX newest_findings_by_app_name ON findings (app_name, severity, observed_at);
CREATE INDEX newest_findings_by_kind ON findings (kind, severity, observed_at);
CREATE INDEX worst_findings ON findings (severity, lost_ms);
CREATE INDEX worst_findings_by_application_id ON findings (application_id, severity, lost_ms);
CREATE INDEX worst_findings_by_app_name ON findings (app_name, severity, lost_ms);
CREATE INDEX worst_findings_by_kind ON findings (kind, severity, lost_ms);
CREATE INDEX worst_findings_of_run ON findings (run, severity, lost_ms);
CREATE INDEX worst_findings_of_query ON findings (run, query_key, severity, lost_ms, root);
CREATE INDEX findings_closed ON findings (updated_at) WHERE NOT open;
CREATE INDEX findings_open ON findings (run) WHERE open;

CREATE TRIGGER finding_added AFTER INSERT ON findings BEGIN
  UPDATE applications SET infos = infos + (new.severity = 0), warnings = warnings + (new.severity = 1),
    criticals = criticals + (new.severity = 2), lost_ms = lost_ms + new.root * max(new.lost_ms, 0) WHERE run = new.run;
END;
CREATE TRIGGER finding_changed AFTER UPDATE OF severity, root, lost_ms ON findings BEGIN
  UPDATE applications SET infos = infos + (new.severity = 0) - (old.severity = 0),
    warnings = warnings + (new.severity = 1) - (old.severity = 1),
    criticals = criticals + (new.severity = 2) - (old.severity = 2),
    lost_ms = lost_ms + new.root * max(new.lost_ms, 0) - old.root * max(old.lost_ms, 0) WHERE run = new.run;
END;
CREATE TRIGGER finding_removed AFTER DELETE ON findings BEGIN
  UPDATE applications SET infos = infos - (old.severity = 0), warnings = warnings - (old.severity = 1),
    criticals = criticals - (old.severity = 2), lost_ms = lost_ms - old.root * max(old.lost_ms, 0) WHERE run = old.run;
END;

CREATE TRIGGER log_removed AFTER DELETE ON logs BEGIN
  UPDATE findings SET open = 0 WHERE run = old.run AND open;
END;
CREATE TRIGGER log_replaced AFTER UPDATE OF run ON logs WHEN old.run NOT IN (0, new.run) BEGIN
  UPDATE findings SET open = 0 WHERE run = old.run AND open;
END;

-- What the alert policy remembers, under the empty peer, and each Alertmanager's outbox.
CREATE TABLE alerts (
  peer TEXT NOT NULL,
  key INTEGER NOT NULL,
  json TEXT NOT NULL,
  PRIMARY KEY (peer, key)
);
)sql",
    R"sql(
-- How much of each run is recorded, wherever its log lies. `run` is a hash of the run's identity. Version 1 also hashed
-- the log's place, and links hold those keys, so its runs keep them and are found by `identity`.
CREATE TABLE run_marks (
  run INTEGER PRIMARY KEY,
  identity TEXT,
  end_part INTEGER NOT NULL,
  end_offset INTEGER NOT NULL,
  closed INTEGER NOT NULL,
  log_gone_at INTEGER  -- null while a watched log holds it
);
INSERT OR IGNORE INTO run_marks
  SELECT run, NULL, mark_part, mark_offset, finished IS NOT NULL, NULL FROM logs WHERE run != 0;
WITH stored (run, updated_at, started_at, json) AS
  (SELECT run, updated_at, started_at, '{' || members || '}' FROM applications)
INSERT INTO run_marks
  SELECT run, (json ->> 'id') || '/' || coalesce(json ->> 'attempt', '') || '/' || started_at,
    iif(json ->> 'status' = 'running', 0, 1 << 62), 0, 1, updated_at
  FROM stored WHERE json_valid(json)
  ON CONFLICT (run) DO UPDATE SET identity = excluded.identity;
ALTER TABLE run_marks ADD COLUMN earlier_bytes INTEGER;  -- of the parts before `end_part`; null if it is not known
CREATE INDEX run_marks_by_identity ON run_marks (identity) WHERE identity IS NOT NULL;
CREATE INDEX run_marks_without_log ON run_marks (log_gone_at) WHERE log_gone_at IS NOT NULL;

ALTER TABLE logs DROP COLUMN mark_part;
ALTER TABLE logs DROP COLUMN mark_offset;
CREATE INDEX logs_by_run ON logs (run);

ALTER TABLE logs ADD COLUMN history_before INTEGER NOT NULL DEFAULT 0;  -- what ended earlier notifies nobody
UPDATE logs SET history_before = found_at - 3600000 WHERE in_first_scan;
ALTER TABLE directories ADD COLUMN listed_at INTEGER NOT NULL DEFAULT 0;  -- the latest scan that succeeded
UPDATE directories SET listed_at = watched_at;

-- Version 1 divided logs among shards by their names. See log_table.hpp.
ALTER TABLE directories ADD COLUMN by_job_since INTEGER;  -- null until the first scan after the upgrade
ALTER TABLE logs ADD COLUMN of_other_shard INTEGER NOT NULL DEFAULT 0;
ALTER TABLE logs ADD COLUMN kept_if_started_before INTEGER NOT NULL DEFAULT 0;
UPDATE logs SET kept_if_started_before = 1 << 62 WHERE finished IS NULL;

-- Typed rows in place of ready-made JSON, and without credentials: masking.hpp has the functions that mask. A list is
-- a text with char(31) after each item. `updated_at` and `dated_at` are on the clock in `totals`.
DROP TRIGGER log_removed;
DROP TRIGGER log_replaced;
DROP TRIGGER query_added;
DROP TRIGGER query_changed;
DROP TRIGGER query_removed;
DROP TABLE jobs;
ALTER TABLE queries RENAME TO old_queries;
ALTER TABLE findings RENAME TO old_findings;

CREATE TABLE totals (
  clock INTEGER NOT NULL,  -- see retention.hpp
  wall_time INTEGER NOT NULL,  -- when that clock last moved
  history_bytes INTEGER NOT NULL  -- an estimate, kept by triggers
);
INSERT INTO totals SELECT latest, latest, 0 FROM (
  SELECT min(coalesce(max(updated_at), 1 << 62), unixepoch() * 1000) AS latest FROM applications);

CREATE TABLE jobs (
  job INTEGER PRIMARY KEY,
  app_name TEXT NOT NULL,
  labels TEXT NOT NULL UNIQUE  -- a list of NAME=VALUE, sorted, with `app_name` among them
);

CREATE TABLE runs (
  run INTEGER PRIMARY KEY,
  job INTEGER NOT NULL,
  id TEXT NOT NULL,
  attempt TEXT,
  name TEXT NOT NULL,
  user TEXT NOT NULL,
  spark_version TEXT NOT NULL,
  status INTEGER NOT NULL,  -- 0 running, 1 completed, 2 failed, 3 unfinished
  started_at INTEGER NOT NULL,
  latest_event_at INTEGER NOT NULL,
  query_count INTEGER NOT NULL,
  gaps TEXT NOT NULL,
  history_url TEXT,
  counted TEXT NOT NULL DEFAULT '',  -- a list: what the metrics have had of it
  failed INTEGER NOT NULL DEFAULT 0,  -- or lost its driver, and had no later attempt
  regressed INTEGER NOT NULL DEFAULT 0,
  listed INTEGER NOT NULL DEFAULT 1,  -- on the pages; otherwise it is only history
  updated_at INTEGER NOT NULL DEFAULT 0,
  queries INTEGER NOT NULL DEFAULT 0,  -- triggers count what is stored of these
  infos INTEGER NOT NULL DEFAULT 0,
  warnings INTEGER NOT NULL DEFAULT 0,
  criticals INTEGER NOT NULL DEFAULT 0,
  -- Its summary and its account, as in the model. Runs from version 1 have only `lost_ms`.
  ended_queries INTEGER, failed_queries INTEGER, stages INTEGER, task_attempts INTEGER,
  time_ms INTEGER, task_time_ms INTEGER, tasks INTEGER, input_bytes INTEGER, input_rows INTEGER, shuffle_bytes INTEGER,
  disk_spill_bytes INTEGER, peak_rows INTEGER, output_rows INTEGER, skewed_rows INTEGER, skewed_bytes INTEGER,
  allocated_core_ms INTEGER, busy_core_ms INTEGER, peak_cores INTEGER, cost REAL, lost_ms INTEGER, lost_core_ms INTEGER,
  idle_no_job_ms INTEGER, idle_driver_ms INTEGER, idle_few_tasks_ms INTEGER, idle_tail_ms INTEGER,
  idle_scheduling_ms INTEGER, busy_cpu_ms INTEGER, busy_gc_ms INTEGER, busy_fetch_wait_ms INTEGER,
  busy_overhead_ms INTEGER, busy_failed_ms INTEGER, busy_other_ms INTEGER, allocated_gib_seconds REAL,
  executor_heap_bytes INTEGER, peak_heap_bytes INTEGER, peak_resident_bytes INTEGER, memory_samples INTEGER,
  currency TEXT,
  scaling TEXT  -- a list: cores, ms and core ms, for each size
);

-- What a listed run's page draws over time, compressed like a query's page.
CREATE TABLE charts (run INTEGER PRIMARY KEY, page BLOB NOT NULL);
CREATE TRIGGER run_unlisted AFTER UPDATE OF listed ON runs WHEN NOT new.listed BEGIN
  DELETE FROM charts WHERE run = new.run;
END;

-- A run's queries by shape. The figures are totals of those that completed.
CREATE TABLE shapes (
  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  shape TEXT NOT NULL,
  completed INTEGER NOT NULL,
  failed INTEGER NOT NULL,
  time_ms INTEGER, task_time_ms INTEGER, tasks INTEGER, input_bytes INTEGER, input_rows INTEGER, shuffle_bytes INTEGER,
  disk_spill_bytes INTEGER, peak_rows INTEGER, output_rows INTEGER, skewed_rows INTEGER, skewed_bytes INTEGER,
  execution_id INTEGER, job_id INTEGER,
  -- Only in a good run. `plan` is a hash in `job_texts`.
  waiting_ms INTEGER, skew_ms INTEGER, core_ms INTEGER, plan INTEGER,
  PRIMARY KEY (run, shape)
) WITHOUT ROWID;

-- The runs that baselines are drawn from: compare::PastRun and RunOrigin.
CREATE TABLE good_runs (
  run INTEGER NOT NULL UNIQUE REFERENCES runs ON DELETE CASCADE,
  job INTEGER NOT NULL,
  started_at INTEGER NOT NULL, ended_at INTEGER NOT NULL, length_ms INTEGER NOT NULL, waiting_ms INTEGER NOT NULL,
  skew_ms INTEGER NOT NULL, input_bytes INTEGER NOT NULL, input_rows INTEGER NOT NULL, cores REAL NOT NULL,
  work INTEGER NOT NULL, plans INTEGER NOT NULL, settings INTEGER NOT NULL,
  feature_sketch TEXT NOT NULL, table_sketch TEXT NOT NULL,
  news_until INTEGER NOT NULL,
  directory TEXT NOT NULL,
  PRIMARY KEY (job, started_at, run)  -- so that a job's history lies together in the file
) WITHOUT ROWID;
CREATE INDEX good_runs_of_work ON good_runs (job, work, started_at);

-- See job_profile.hpp. `sized_runs` is 0 without a sizing, and `growth_days` without growth.
CREATE TABLE job_profiles (
  job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  usual_ms INTEGER, sized_runs INTEGER, cores INTEGER, busy_share REAL, enough_cores INTEGER, time_factor REAL,
  core_time_factor REAL, executor_heap_bytes INTEGER, peak_heap_bytes INTEGER,
  growth_days INTEGER, before_ms INTEGER, after_ms INTEGER, input_factor REAL
);

CREATE TABLE job_texts (
  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  hash INTEGER NOT NULL,
  used_at INTEGER NOT NULL,  -- the start of the latest run that has it
  items TEXT NOT NULL,
  UNIQUE (job, hash)
);
CREATE INDEX job_texts_by_use ON job_texts (job, used_at);

-- The jobs whose runs from `started_since` on await a verdict.
CREATE TABLE unjudged (
  job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  started_since INTEGER NOT NULL,
  whole_since INTEGER NOT NULL  -- on the wall clock: no run of the job has come in out of order since
);
CREATE INDEX unjudged_by_start ON unjudged (started_since);

CREATE TABLE queries (
  run INTEGER NOT NULL,
  key INTEGER NOT NULL,  -- the execution's id, or -1 minus the id of a Spark job without SQL
  execution_id INTEGER,
  job_id INTEGER,
  batch INTEGER,
  status INTEGER NOT NULL,
  start_ms INTEGER NOT NULL,
  duration_ms INTEGER NOT NULL,
  shuffle_bytes INTEGER NOT NULL,
  spill_bytes INTEGER NOT NULL,
  app_name TEXT NOT NULL,
  updated_at INTEGER NOT NULL,
  dated_at INTEGER NOT NULL,  -- the oldest go first when the state is full
  bytes INTEGER NOT NULL,
  description TEXT NOT NULL,
  page BLOB NOT NULL,  -- zstd; empty for a query that is only listed
  UNIQUE (run, key)
);

CREATE TABLE stages (
  run INTEGER NOT NULL,
  query_key INTEGER NOT NULL,
  position INTEGER NOT NULL,
  id INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  name TEXT NOT NULL,
  status INTEGER NOT NULL,
  start_ms INTEGER NOT NULL,
  duration_ms INTEGER NOT NULL,
  task_count INTEGER NOT NULL,
  PRIMARY KEY (run, query_key, position)
) WITHOUT ROWID;

-- The room that each job's queries take.
CREATE TABLE job_sizes (app_name TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE findings (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  run INTEGER NOT NULL,
  id TEXT NOT NULL,
  query_key INTEGER,  -- the query that shows it; NULL if it is about a run or a job
  application_id TEXT NOT NULL,
  app_name TEXT NOT NULL,
  kind TEXT NOT NULL,
  severity INTEGER NOT NULL,  -- 0 info, 1 warning, 2 critical
  root INTEGER NOT NULL,
  lost_ms INTEGER NOT NULL,  -- for ordering; -1 if it is not known
  unit INTEGER NOT NULL,  -- the key of the query that was reviewed last
  observed_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  state INTEGER NOT NULL,  -- 0 closed, 1 open, 2 tentative
  counted INTEGER NOT NULL,
  counted_lost_seconds REAL NOT NULL,
  counted_lost_core_seconds REAL NOT NULL DEFAULT 0,
  cause TEXT,
  provisional INTEGER,
  execution_id INTEGER,
  stage_ids TEXT,
  node_id INTEGER,
  node TEXT,
  user TEXT,
  shape TEXT,
  summary TEXT,
  caption TEXT,
  notes TEXT,
  lost_seconds REAL,
  caused_by TEXT,
  scope INTEGER NOT NULL DEFAULT 1,  -- 0 stage, 1 query, 2 run, 3 job
  stage_attempt INTEGER,
  subject_tables TEXT,
  subject_columns TEXT,
  subject_host TEXT,
  subject_executor TEXT,
  lost_core_seconds REAL,
  joint_lost_seconds REAL,
  paid_with TEXT,
  intended INTEGER,
  accepted TEXT,
  occurrences INTEGER NOT NULL DEFAULT 1,
  job INTEGER,  -- its run's, like the next, for the indexes
  run_started_at INTEGER,
  UNIQUE (run, id)
);

CREATE TABLE evidence (
  finding INTEGER NOT NULL REFERENCES findings ON DELETE CASCADE,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  is_bool INTEGER NOT NULL,
  value,  -- a number or a text
  PRIMARY KEY (finding, position)
) WITHOUT ROWID;

CREATE TABLE advice (
  finding INTEGER NOT NULL REFERENCES findings ON DELETE CASCADE,
  position INTEGER NOT NULL,
  text TEXT NOT NULL,
  settings TEXT,  -- a list: key, value, key, value
  PRIMARY KEY (finding, position)
) WITHOUT ROWID;

-- What has been done about findings that retention has removed, and that their log may yet report again.
CREATE TABLE expired_findings (
  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  id TEXT NOT NULL,
  severity INTEGER NOT NULL,
  root INTEGER NOT NULL,
  unit INTEGER NOT NULL,
  observed_at INTEGER NOT NULL,
  counted INTEGER NOT NULL,
  counted_lost_seconds REAL NOT NULL,
  counted_lost_core_seconds REAL NOT NULL DEFAULT 0,
  PRIMARY KEY (run, id)
) WITHOUT ROWID;

CREATE TRIGGER run_added AFTER INSERT ON runs BEGIN UPDATE totals SET history_bytes = history_bytes + 800; END;
CREATE TRIGGER run_removed AFTER DELETE ON runs BEGIN
  UPDATE totals SET history_bytes = history_bytes - 800;
  DELETE FROM job_texts WHERE job = old.job AND used_at < (SELECT min(started_at) FROM runs WHERE job = old.job);
  DELETE FROM jobs WHERE job = old.job AND NOT EXISTS (SELECT 1 FROM runs WHERE job = old.job);
END;
CREATE TRIGGER shape_added AFTER INSERT ON shapes BEGIN UPDATE totals SET history_bytes = history_bytes + 90; END;
CREATE TRIGGER shape_removed AFTER DELETE ON shapes BEGIN UPDATE totals SET history_bytes = history_bytes - 90; END;
CREATE TRIGGER text_added AFTER INSERT ON job_texts BEGIN
  UPDATE totals SET history_bytes = history_bytes + 70 + length(new.items);
END;
CREATE TRIGGER text_removed AFTER DELETE ON job_texts BEGIN
  UPDATE totals SET history_bytes = history_bytes - 70 - length(old.items);
END;

CREATE TEMP TABLE statuses AS SELECT key AS number, value AS word FROM json_each('["running", "completed", "failed"]');

INSERT INTO jobs (app_name, labels)
SELECT DISTINCT masked(app_name), 'app_name=' || masked(app_name) || char(31) FROM applications;

INSERT INTO runs (run, id, attempt, name, user, spark_version, job, status, started_at, latest_event_at,
                  query_count, gaps, history_url, updated_at, queries, infos, warnings, criticals, lost_ms)
WITH old AS MATERIALIZED (SELECT *, masked_json('{' || members || '}') AS j FROM applications)
SELECT run, j ->> 'id', j ->> 'attempt', j ->> 'name', j ->> 'user', j ->> 'spark_version',
  (SELECT job FROM jobs WHERE labels = 'app_name=' || masked(old.app_name) || char(31)),
  (SELECT number FROM statuses WHERE word = j ->> 'status'), started_at, started_at + (j ->> 'duration_ms'),
  j ->> 'query_count', (SELECT coalesce(group_concat(value || char(31), ''), '') FROM json_each(j, '$.gaps')),
  j ->> 'history_url', updated_at, queries, infos, warnings, criticals, lost_ms
FROM old;

INSERT INTO queries
SELECT run, key, j ->> 'id', j ->> 'job_id', j ->> 'batch', (SELECT number FROM statuses WHERE word = j ->> 'status'),
  j ->> 'start_ms', duration_ms, j ->> 'shuffle_bytes', j ->> 'spill_bytes', masked(app_name), updated_at, dated_at,
  bytes, masked(j ->> 'description'), masked_page(page)
FROM (SELECT *, '{' || members || '}' AS j FROM old_queries);

INSERT INTO stages
SELECT run, q.key, s.key, value ->> 'id', value ->> 'attempt', masked(value ->> 'name'),
  (SELECT number FROM statuses WHERE word = value ->> 'status'), value ->> 'start_ms', value ->> 'duration_ms',
  value ->> 'task_count'
FROM old_queries AS q, json_each('[' || stages || ']') AS s;

INSERT INTO job_sizes SELECT app_name, sum(bytes) FROM queries GROUP BY app_name;

UPDATE old_findings SET json = masked_json(json);
INSERT INTO findings (sequence, run, id, query_key, application_id, app_name, kind, severity, root, lost_ms, unit,
                      observed_at, updated_at, state, counted, counted_lost_seconds, cause, provisional, execution_id,
                      stage_ids, node_id, node, user, shape, summary, caption, notes, lost_seconds, caused_by)
SELECT sequence, run, id, query_key, application_id, masked(app_name), kind, severity, root, lost_ms, unit,
  observed_at, updated_at, open + (open AND tentative), counted, counted_lost_seconds, j ->> 'cause',
  j ->> 'provisional', j ->> 'execution_id',
  (SELECT group_concat(value || char(31), '') FROM json_each(j, '$.stage_ids')),
  j ->> 'node_id', j ->> 'node', j ->> 'user', j ->> 'query', j ->> 'summary', j ->> 'caption',
  (SELECT group_concat(value || char(31), '') FROM json_each(j, '$.notes')), j ->> 'lost_seconds', j ->> 'caused_by'
FROM (SELECT *, json AS j FROM old_findings);

UPDATE findings SET (job, run_started_at) = (SELECT job, started_at FROM runs WHERE run = findings.run);

INSERT INTO evidence
SELECT sequence, e.id, e.key, e.type IN ('true', 'false'), e.value
FROM old_findings AS f, json_each(f.json, '$.evidence') AS e;

INSERT INTO advice
SELECT sequence, a.key, a.value,
  (SELECT group_concat((s.value ->> 'key') || char(31) || (s.value ->> 'value') || char(31), '')
   FROM json_each(f.json, '$.settings') AS s WHERE s.value ->> 'advice' = a.key)
FROM old_findings AS f, json_each(f.json, '$.advice') AS a;

-- An alert is known by its labels, so with a masked one it would notify again. It is left to lapse instead.
DELETE FROM alerts WHERE masked_json(json -> 'labels') != json -> 'labels';
UPDATE alerts SET json = masked_json(json);

DROP TABLE statuses;
DROP TABLE old_findings;
DROP TABLE old_queries;
DROP TABLE applications;

CREATE INDEX listed_runs ON runs (started_at) WHERE listed;
CREATE INDEX listed_runs_of_job ON runs (job, started_at) WHERE listed;
UPDATE runs SET failed = 1 WHERE status = 2;
CREATE INDEX runs_by_start ON runs (started_at);
CREATE INDEX runs_by_id ON runs (id);
CREATE INDEX runs_of_job ON runs (job, started_at, run, failed, regressed, allocated_core_ms, busy_core_ms,
                                  lost_core_ms, cost, currency);
CREATE INDEX empty_runs ON runs (updated_at) WHERE listed AND queries = 0;
CREATE INDEX unlisted_runs ON runs (updated_at) WHERE NOT listed;

CREATE INDEX queries_by_duration ON queries (run, duration_ms);
CREATE INDEX queries_by_update ON queries (updated_at);
CREATE INDEX queries_by_date ON queries (dated_at);
CREATE INDEX queries_of_job ON queries (app_name, dated_at);

CREATE TRIGGER query_added AFTER INSERT ON queries BEGIN
  INSERT INTO job_sizes VALUES (new.app_name, new.bytes) ON CONFLICT DO UPDATE SET bytes = bytes + new.bytes;
  UPDATE runs SET queries = queries + 1 WHERE run = new.run;
END;
CREATE TRIGGER query_changed AFTER UPDATE OF bytes ON queries BEGIN
  UPDATE job_sizes SET bytes = bytes - old.bytes WHERE app_name = old.app_name;
  INSERT INTO job_sizes VALUES (new.app_name, new.bytes) ON CONFLICT DO UPDATE SET bytes = bytes + new.bytes;
END;
CREATE TRIGGER query_removed AFTER DELETE ON queries BEGIN
  UPDATE job_sizes SET bytes = bytes - old.bytes WHERE app_name = old.app_name;
  DELETE FROM job_sizes WHERE app_name = old.app_name AND bytes = 0;
  DELETE FROM stages WHERE run = old.run AND query_key = old.key;
  UPDATE runs SET queries = queries - 1 WHERE run = old.run;
END;

CREATE INDEX newest_findings ON findings (severity, observed_at);
CREATE INDEX newest_findings_by_application_id ON findings (application_id, severity, observed_at);
CREATE INDEX newest_findings_by_app_name ON findings (app_name, severity, observed_at);
CREATE INDEX newest_findings_by_kind ON findings (kind, severity, observed_at);
CREATE INDEX worst_findings ON findings (severity, lost_ms);
CREATE INDEX worst_findings_by_application_id ON findings (application_id, severity, lost_ms);
CREATE INDEX worst_findings_by_app_name ON findings (app_name, severity, lost_ms);
CREATE INDEX worst_findings_by_kind ON findings (kind, severity, lost_ms);
CREATE INDEX worst_findings_of_run ON findings (run, severity, lost_ms);
CREATE INDEX worst_findings_of_query ON findings (run, query_key, severity, lost_ms, root);
CREATE INDEX findings_by_update ON findings (updated_at);
CREATE INDEX open_findings ON findings (run) WHERE state != 0;
CREATE INDEX fixes_of_job ON findings (job, kind, cause, shape, run_started_at, run, lost_core_seconds, lost_seconds)
  WHERE root AND scope != 3 AND intended IS NOT 1;
CREATE INDEX slow_runs_of_job ON findings (job, run_started_at) WHERE scope = 3;
CREATE TRIGGER run_relabelled AFTER UPDATE OF job ON runs WHEN old.job != new.job BEGIN
  UPDATE findings SET job = new.job WHERE run = new.run;
END;

CREATE TRIGGER finding_added AFTER INSERT ON findings BEGIN
  UPDATE runs SET infos = infos + (new.severity = 0), warnings = warnings + (new.severity = 1),
    criticals = criticals + (new.severity = 2) WHERE run = new.run;
END;
CREATE TRIGGER finding_changed AFTER UPDATE OF severity ON findings BEGIN
  UPDATE runs SET infos = infos + (new.severity = 0) - (old.severity = 0),
    warnings = warnings + (new.severity = 1) - (old.severity = 1),
    criticals = criticals + (new.severity = 2) - (old.severity = 2) WHERE run = new.run;
END;
CREATE TRIGGER finding_removed AFTER DELETE ON findings BEGIN
  UPDATE runs SET infos = infos - (old.severity = 0), warnings = warnings - (old.severity = 1),
    criticals = criticals - (old.severity = 2) WHERE run = old.run;
END;

CREATE TRIGGER log_removed AFTER DELETE ON logs WHEN NOT EXISTS (SELECT 1 FROM logs WHERE run = old.run) BEGIN
  UPDATE run_marks SET log_gone_at = unixepoch() * 1000 WHERE run = old.run;
  UPDATE findings SET state = 0 WHERE run = old.run AND state != 0;
END;
CREATE TRIGGER log_replaced AFTER UPDATE OF run ON logs
  WHEN old.run != 0 AND NOT EXISTS (SELECT 1 FROM logs WHERE run = old.run) BEGIN
  UPDATE run_marks SET log_gone_at = unixepoch() * 1000 WHERE run = old.run;
  UPDATE findings SET state = 0 WHERE run = old.run AND state != 0;
END;
)sql",
};

}  // namespace sparkwatch
