// A stage that has gone silent. How long it has been is the file's age, so nothing here waits.
#include <doctest/doctest.h>

#include "support/files.hpp"
#include "support/followed_log.hpp"

namespace sparkwatch::test {
namespace {

using namespace std::chrono_literals;

struct SlowStage {
  Scratch scratch;
  std::string path = scratch / "app.inprogress";
  std::string text = decompressed(recorded("cases/straggler-compute.zstd"));
  std::string task_end = R"(SparkListenerTaskEnd","Stage ID":3,)";
  FollowedLog log{path, Layout::single};

  // All of the stage's 96 tasks but the straggler, or fewer.
  Heard after(int finished_tasks, std::chrono::minutes silence) {
    write(path, text.substr(0, end_of_line_with(text, task_end, finished_tasks)));
    backdate(path, silence);
    log.poll();
    return log.heard();
  }
};

}  // namespace

TEST_CASE_FIXTURE(SlowStage, "a silent stage is reported while it runs, and confirmed under the same id") {
  const Heard early = after(90, 2min);
  REQUIRE(early.findings.size() == 1);
  const auto& [id, provisional] = *early.findings.begin();
  CHECK(provisional.provisional);
  CHECK(provisional.severity == Severity::warning);
  CHECK(provisional.stage_ids == std::vector{3});

  write(path, text);
  log.poll();
  CHECK(log.heard().findings.at(id).cause == "compute");
  CHECK(!log.heard().findings.at(id).provisional);
}

TEST_CASE_FIXTURE(SlowStage, "it is withdrawn if the stage's tasks turn out even") {
  text = decompressed(recorded("cases/flaky-tasks.zstd"));
  const Heard early = after(110, 2min);
  REQUIRE(early.findings.size() == 1);
  write(path, text);
  log.poll();
  CHECK(!log.heard().findings.contains(early.findings.begin()->first));
}

TEST_CASE_FIXTURE(SlowStage, "it stands when the log is then given up for idle") {
  log.watching.idle_timeout = 3min;
  const Heard early = after(90, 2min);
  log.watching.idle_timeout = 1min;
  CHECK(log.poll() == Slice::Next::nothing);
  CHECK(log.heard().findings.contains(early.findings.begin()->first));
}

TEST_CASE_FIXTURE(SlowStage, "a short silence is not reported") { CHECK(after(90, 0min).findings.empty()); }

TEST_CASE_FIXTURE(SlowStage, "too few finished tasks give no median") { CHECK(after(10, 20min).findings.empty()); }

TEST_CASE_FIXTURE(SlowStage, "a driver that dies with most of the stage to go is no straggler") {
  CHECK(after(25, 20min).findings.empty());
}

TEST_CASE_FIXTURE(SlowStage, "silence proves nothing under a codec that hides the end of a stage") {
  write(path, gzipped(text.substr(0, end_of_line_with(text, task_end, 90))));
  backdate(path, 20min);
  log.poll();
  CHECK(!log.heard().lines.empty());
  CHECK(log.heard().findings.empty());
}

}  // namespace sparkwatch::test
