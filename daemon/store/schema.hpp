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
CREATE INDEX run_marks_by_identity ON run_marks (identity) WHERE identity IS NOT NULL;
CREATE INDEX run_marks_without_log ON run_marks (log_gone_at) WHERE log_gone_at IS NOT NULL;

ALTER TABLE logs DROP COLUMN mark_part;
ALTER TABLE logs DROP COLUMN mark_offset;
CREATE INDEX logs_by_run ON logs (run);
DROP TRIGGER log_removed;
DROP TRIGGER log_replaced;
CREATE TRIGGER log_removed AFTER DELETE ON logs WHEN NOT EXISTS (SELECT 1 FROM logs WHERE run = old.run) BEGIN
  UPDATE run_marks SET log_gone_at = unixepoch() * 1000 WHERE run = old.run;
  UPDATE findings SET open = 0 WHERE run = old.run AND open;
END;
CREATE TRIGGER log_replaced AFTER UPDATE OF run ON logs
  WHEN old.run != 0 AND NOT EXISTS (SELECT 1 FROM logs WHERE run = old.run) BEGIN
  UPDATE run_marks SET log_gone_at = unixepoch() * 1000 WHERE run = old.run;
  UPDATE findings SET open = 0 WHERE run = old.run AND open;
END;

ALTER TABLE logs ADD COLUMN history_before INTEGER NOT NULL DEFAULT 0;  -- what ended earlier notifies nobody
UPDATE logs SET history_before = found_at - 3600000 WHERE in_first_scan;
ALTER TABLE directories ADD COLUMN listed_at INTEGER NOT NULL DEFAULT 0;  -- the latest scan that succeeded
UPDATE directories SET listed_at = watched_at;
)sql",
};

}  // namespace sparkwatch
