#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "detectors/history.hpp"
#include "pipeline/receiver.hpp"
#include "watcher/layout.hpp"
#include "watcher/source.hpp"

namespace sparkwatch {

// A log's name within a watched directory: its relative path without codec or `.inprogress`.
struct LogKey {
  std::string directory;  // as given to Watch
  std::string name;
};

// A FollowReceiver throws this to end its reading, because another shard has the log's job.
struct OtherShardsLog : std::exception {};

// Receives one reading of a watched log, which always begins at the log's start. If any call throws, the reading is
// dropped with its receiver and begun again a few seconds later.
class FollowReceiver : public LogReceiver {
 public:
  // Before the reading begins, and whenever they change.
  virtual void on_files(const LogFiles& /*files*/) {}

  // About once a second while a log without an end is read as far as it goes, after `commit`.
  virtual void on_open_run(const OpenRun& /*open*/) {}
  // Until this time on the log's clock, the open run is no longer than its job's runs can be.
  [[nodiscard]] virtual Timestamp on_time_until() const { return 0; }

  // After each time slice, and at most about 20 ms after a review: everything before `end` has been passed on.
  // `finished` is set, to a signature of the log's files, when the log has ended or is given up for idle. It is then
  // the last call, which can wait a little for other logs, and the log is not read again while its signature stays the
  // same.
  virtual void commit(const Run& run, Position end, std::optional<uint64_t> finished) = 0;
  // In place of the last commit, after OtherShardsLog.
  virtual void pass_over(uint64_t /*finished*/) {}
};

struct KnownLog {
  std::string name;
  std::optional<uint64_t> finished;
  Timestamp found_at = 0;
  bool of_other_shard = false;
};

// What remembers logs across restarts. Called from many threads. A call that throws is tried again later.
class LogRegistry {
 public:
  virtual ~LogRegistry() = default;

  virtual std::vector<KnownLog> known_logs(const std::string& directory) = 0;
  // After the first good scan since start-up, even of an empty directory, and after each later one that found a change.
  // `added` logs have not been opened yet. `removed` ones have been gone for a while from a listing that succeeded.
  // The first also adds, as `NAME/`, each folder that it could not list: what is found there later was there then.
  virtual void on_scan(const std::string& directory, const std::vector<std::string>& added,
                       const std::vector<std::string>& removed) = 0;
  virtual std::unique_ptr<FollowReceiver> open(const LogKey& log) = 0;
  // The commits that `commits` makes all hold, or none does.
  virtual void commit_together(const std::function<void()>& commits) { commits(); }
};

struct WatchOptions {
  std::chrono::milliseconds poll_interval{250};
  // The same for a remote source, at its shortest. Its other intervals are multiples of this.
  std::chrono::milliseconds remote_poll_interval{3000};
  // A log without an end that has not grown for this long is reported as far as it goes and let go.
  std::chrono::milliseconds idle_timeout = std::chrono::hours(1);
  // A log's checkpoint outlives it by this much, since a remounted or resynchronised file system brings logs back.
  std::chrono::milliseconds forget_after = std::chrono::hours(1);

  bool operator==(const WatchOptions&) const = default;
};

struct WatchStatus {
  struct Directory {
    std::string path;
    Timestamp last_good_poll = 0;
    int64_t source_errors = 0;
    std::string problem;                    // the first error of its latest scan
    Timestamp last_new_log = 0;             // of any shard, and from before a restart too
    std::optional<RequestCounts> requests;  // of a remote one
  };

  bool ready = false;  // every directory has been scanned once, or has failed to be
  std::vector<Directory> directories;
  int64_t waiting_logs = 0;  // have bytes that are not read yet
  int64_t live_logs = 0;
  int64_t finished_logs = 0;
  int64_t unreadable_logs = 0;
  int64_t read_bytes = 0;    // after decompression
  int64_t bytes_behind = 0;  // stored bytes
};

// Follows every log under some directories, on threads of its own, from construction until `stop`.
class Watch {
 public:
  Watch(const std::vector<std::string>& directories, const WatchOptions& watching, AnalysisOptions analysis,
        LogRegistry& registry);
  ~Watch();

  // Never waits for a file system.
  [[nodiscard]] WatchStatus status() const;

  // Returns false if a thread is still stuck in a file system after `timeout`. The process must then leave by
  // std::quick_exit, without destroying this or the registry.
  bool stop(std::chrono::milliseconds timeout);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace sparkwatch
