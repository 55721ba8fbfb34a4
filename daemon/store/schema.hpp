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

CREATE TABLE findings (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  run INTEGER NOT NULL,
  id TEXT NOT NULL,
  application_id TEXT NOT NULL,
  attempt TEXT,
  application_name TEXT NOT NULL,
  app_name TEXT NOT NULL,
  kind TEXT NOT NULL,
  severity INTEGER NOT NULL,  -- 0 info, 1 warning, 2 critical
  root INTEGER NOT NULL,
  unit INTEGER NOT NULL,  -- the execution's id, or -1 minus the id of a job without SQL
  observed_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  tentative INTEGER NOT NULL,  -- stands only if its execution's last review repeats it
  open INTEGER NOT NULL,  -- may come again above the mark, so retention must leave it
  counted INTEGER NOT NULL,
  counted_lost_seconds REAL NOT NULL,
  json TEXT NOT NULL,
  UNIQUE (run, id)
);
CREATE INDEX findings_by_time ON findings (observed_at);
CREATE INDEX findings_by_application ON findings (application_id, observed_at);
CREATE INDEX findings_by_app_name ON findings (app_name, observed_at);
CREATE INDEX findings_closed ON findings (updated_at) WHERE NOT open;
CREATE INDEX findings_open ON findings (run) WHERE open;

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
};

}  // namespace sparkwatch
