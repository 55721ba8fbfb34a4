#include "pipeline/watch.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "pipeline/read_queue.hpp"
#include "support/files.hpp"
#include "support/followed_log.hpp"

namespace sparkwatch::test {
namespace {

using namespace std::chrono_literals;

const WatchOptions kQuick{.poll_interval = 5ms};

bool is_finished(const Heard& heard) { return heard.finished; }

// Logs named `stuck…` hang as they would on a dead NFS server, and `flaky` fails once.
class TroubledRegistry : public MemoryRegistry {
 public:
  std::unique_ptr<FollowReceiver> open(const LogKey& log) override {
    if (log.name.starts_with("stuck")) released_.wait();
    if (log.name == "flaky" && !has_failed_.exchange(true)) throw SourceError(log.name, "Input/output error");
    return MemoryRegistry::open(log);
  }
  void release() { release_.set_value(); }

 private:
  std::promise<void> release_;
  std::shared_future<void> released_ = release_.get_future();
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

TEST_CASE("logs are found in nested folders and in several directories, each under its own key") {
  const Scratch first;
  const Scratch second;
  const std::string log = stored_bytes(recorded("samples/join-fanout.zstd"));
  write(first / "app-1.zstd", log);
  write(first / ".app-1.zstd.crc", "checksum");
  write(first / "jobs/7/sparklogs/eventlog_v2_run/events_0_run", log);
  std::filesystem::create_directory_symlink(first.path(), first / "jobs/loop");
  MemoryRegistry registry;
  const Watch watch({first.path(), second.path()}, kQuick, {}, registry);
  write(second / "cluster/eventlog/a/b/eventlog", decompressed(first / "app-1.zstd"));

  for (const std::string name : {"app-1", "jobs/7/sparklogs/eventlog_v2_run", "cluster/eventlog/a/b/eventlog"}) {
    REQUIRE(registry.wait_for(name, is_finished));
    CHECK(!registry.heard(name).findings.empty());
  }
  const WatchStatus status = watch.status();
  CHECK(status.finished_logs + status.waiting_logs + status.live_logs == 3);
}

TEST_CASE("a finished log that is rewritten in place, or overwritten by a new run, is read again") {
  const Scratch scratch;
  write(scratch / "app.zstd", stored_bytes(recorded("samples/join-fanout.zstd")));
  MemoryRegistry registry;
  const Watch watch({scratch.path()}, kQuick, {}, registry);
  REQUIRE(registry.wait_for("app", is_finished));
  const auto finds = [](std::string_view kind) {
    return [kind](const Heard& heard) {
      return std::ranges::any_of(heard.findings, [&](const auto& entry) { return entry.second.kind == kind; });
    };
  };
  write(scratch / "app.zstd", stored_bytes(recorded("samples/spilling-sort.zstd")));
  REQUIRE(registry.wait_for("app", finds("spill")));
  backdate(scratch / "app.zstd", 1min);
  write(scratch / "app.zstd.inprogress", stored_bytes(recorded("samples/skewed-join.zstd")));
  CHECK(registry.wait_for("app", finds("skew")));
}

TEST_CASE("reads that hang or fail hold up no other log, and go on when they can") {
  const Scratch scratch;
  const std::string log = stored_bytes(recorded("samples/join-fanout.zstd"));
  for (const std::string name : {"stuck-1", "stuck-2", "stuck-3", "stuck-4", "stuck-5"})
    write(scratch / (name + ".inprogress"), log);
  write(scratch / "flaky", log);
  write(scratch / "sound", log);
  TroubledRegistry registry;
  Watch watch({scratch.path(), scratch / "missing"}, kQuick, {}, registry);
  CHECK(registry.wait_for("sound", is_finished));
  CHECK(registry.wait_for("flaky", is_finished));
  CHECK(watch.status().directories[0].source_errors == 1);
  CHECK(watch.status().directories[1].last_good_poll == 0);
  CHECK(!watch.stop(1ms));
  registry.release();
  CHECK(watch.stop(1min));
}

TEST_CASE("a deleted log stays in the registry for as long as it is being read") {
  struct Registry : TroubledRegistry {
    void on_scan(const std::string& /*directory*/, const std::vector<std::string>& /*added*/,
                 const std::vector<std::string>& removed) override {
      for (const std::string& name : removed) ++(name == "stuck" ? stuck_removals : other_removals);
    }
    std::unique_ptr<FollowReceiver> open(const LogKey& log) override {
      if (log.name == "stuck") ++stuck_opens;
      return TroubledRegistry::open(log);
    }
    std::atomic<int> stuck_opens = 0;
    std::atomic<int> stuck_removals = 0;
    std::atomic<int> other_removals = 0;
  } registry;
  const auto happens = [](const std::atomic<int>& count) {
    for (const SteadyTime end = steady_now() + 1min; count == 0 && steady_now() < end;) std::this_thread::yield();
    return count > 0;
  };
  const Scratch scratch;
  for (const std::string name : {"stuck", "gone", "kept"}) {
    write(scratch / name, stored_bytes(recorded("samples/join-fanout.zstd")));
  }
  const Watch watch({scratch.path()}, {.poll_interval = 5ms, .forget_after = 5ms}, {}, registry);
  CHECK(happens(registry.stuck_opens));
  std::filesystem::remove(scratch / "stuck");
  std::filesystem::remove(scratch / "gone");
  CHECK(happens(registry.other_removals));
  CHECK(registry.stuck_removals == 0);
  registry.release();
  CHECK(happens(registry.stuck_removals));
}

TEST_CASE("polls go before a backlog, the newest of it goes first, and a long read only takes its share") {
  std::array<WatchedLog, 4> logs;
  auto& [live, old, newer, huge] = logs;
  const SteadyTime now = std::chrono::steady_clock::now();
  ReadQueue queue;
  queue.read_more(huge);
  queue.backlog(old, now - 2h);
  queue.backlog(newer, now - 1h);
  queue.poll_at(live, now);
  queue.charge(ReadQueue::Lane::long_reads, 10ms);

  CHECK(queue.take(now).value().log == &live);
  CHECK(queue.take(now).value().log == &newer);
  queue.charge(ReadQueue::Lane::new_logs, 20ms);
  CHECK(queue.take(now).value().log == &huge);
  CHECK(queue.take(now).value().log == &old);
  CHECK(!queue.take(now));
}

TEST_CASE("no further large log is begun while many are part read") {
  std::array<WatchedLog, 101> logs;
  const SteadyTime now = std::chrono::steady_clock::now();
  ReadQueue queue;
  queue.check(logs.back(), true);
  CHECK(queue.take(now).value().may_begin_large_log);
  for (size_t at = 0; at < 100; ++at) queue.read_more(logs.at(at));
  queue.check(logs.back(), true);
  CHECK_FALSE(queue.take(now).value().may_begin_large_log);
}

}  // namespace sparkwatch::test
