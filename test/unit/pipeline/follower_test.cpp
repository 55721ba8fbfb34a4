// What real directories do to a log while it is being followed.
#include <doctest/doctest.h>

#include <algorithm>

#include "support/files.hpp"
#include "support/followed_log.hpp"

namespace sparkwatch::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Next = Slice::Next;

bool has(const Heard& heard, std::string_view kind) {
  return std::ranges::any_of(heard.findings, [&](const auto& entry) { return entry.second.kind == kind; });
}

bool mentions(const Heard& heard, std::string_view words) {
  return std::ranges::any_of(heard.gaps, [&](const std::string& gap) { return gap.find(words) != std::string::npos; });
}

struct Single {
  Scratch scratch;
  std::string path = scratch / "app.inprogress";
  std::string skewed = decompressed(recorded("samples/skewed-join.zstd"));
  size_t after_skewed_stage = end_of_line_with(skewed, R"(SparkListenerStageCompleted","Stage Info":{"Stage ID":4,)");
  Heard whole = read_whole(recorded("samples/skewed-join.zstd"));
  FollowedLog log{path, Layout::single};
};

struct Rolling {
  Scratch scratch;
  std::string source = recorded("formats/eventlog_v2_local-1798884000000");
  std::vector<Part> parts = list_files({local_source(), source, Layout::rolling}).parts;
  Heard whole = read_whole(source, Layout::rolling);
  FollowedLog log{scratch.path(), Layout::rolling};

  [[nodiscard]] std::string place_of(const Part& part) const { return scratch / fs::path(part.path).filename(); }
  void copy(std::initializer_list<size_t> numbers) const {
    for (const size_t number : numbers) write(place_of(parts.at(number - 1)), stored_bytes(parts.at(number - 1).path));
  }
  // As the History Server does it: the compact part appears, and the parts that it stands for go.
  [[nodiscard]] int64_t compact() const {
    const Part part =
        list_files({local_source(), recorded("formats/compacted/eventlog_v2_local-1798884000000"), Layout::rolling})
            .parts.front();
    REQUIRE(part.compact);
    write(place_of(part), stored_bytes(part.path));
    for (const Part& replaced : parts) {
      if (replaced.number <= part.number) fs::remove(place_of(replaced));
    }
    return part.number;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Single, "a finding is raised when its stage completes, and keeps its id to the end") {
  write(path, skewed.substr(0, after_skewed_stage - 1));
  log.poll();
  CHECK(log.heard().findings.empty());
  append(path, "\n");
  CHECK(log.poll() == Next::poll);
  REQUIRE(log.heard().findings.size() == 1);
  CHECK(whole.findings.contains(log.heard().findings.begin()->first));
}

TEST_CASE_FIXTURE(Single, "a file that is replaced by a longer copy is read on, not again") {
  write(path, skewed.substr(0, after_skewed_stage));
  log.poll();
  write(scratch / "upload", skewed);
  fs::rename(scratch / "upload", path);
  log.poll();
  CHECK(log.heard().lines == whole.lines);
  CHECK(log.heard().readings == 1);
}

TEST_CASE_FIXTURE(Single, "a file that is truncated and written again repeats nothing") {
  write(path, skewed.substr(0, after_skewed_stage));
  log.poll();
  write(path, skewed.substr(0, 100));
  log.poll();
  append(path, skewed.substr(100));
  log.poll();
  CHECK(log.heard().lines == whole.lines);
  CHECK(log.heard().readings == 2);
}

TEST_CASE_FIXTURE(Single, "another run under the same name and inode is noticed, though only its id differs") {
  write(path, skewed.substr(0, after_skewed_stage));
  log.poll();
  skewed.replace(skewed.find(R"("App ID":"local-)") + 10, 5, "other");
  write(path, skewed);
  log.poll();
  CHECK(log.heard().findings.size() == 2 * whole.findings.size());
}

TEST_CASE_FIXTURE(Single, "zeros that a network file system shows for a moment cost nothing") {
  write(path, skewed.substr(0, after_skewed_stage - 50) + std::string(4096, '\0'));
  log.poll();
  write(path, skewed);
  log.poll();
  CHECK(log.heard().lines == whole.lines);
  CHECK(log.heard().skipped_lines == 0);
}

TEST_CASE_FIXTURE(Single, "a log that is copied in slowly under its finished name is not finished early") {
  FollowedLog copied(scratch / "app", Layout::single);
  write(scratch / "app", skewed.substr(0, after_skewed_stage));
  CHECK(copied.poll() == Next::poll);
  append(scratch / "app", skewed.substr(after_skewed_stage));
  CHECK(copied.poll() == Next::nothing);
  CHECK(copied.heard().lines == whole.lines);
}

TEST_CASE_FIXTURE(Single, "a log that is deleted is reported as far as it was read") {
  write(path, skewed.substr(0, after_skewed_stage));
  log.poll();
  fs::remove(path);
  CHECK(log.poll() == Next::nothing);
  CHECK(has(log.heard(), "skew"));
  CHECK(mentions(log.heard(), "no end"));
}

TEST_CASE_FIXTURE(Single, "a dead driver's log is let go, is not read again, and resumes if it grows") {
  write(path, skewed.substr(0, after_skewed_stage + 10));
  backdate(path, 61min);
  CHECK(log.poll() == Next::nothing);
  CHECK(has(log.heard(), "skew"));
  CHECK(log.poll() == Next::nothing);
  CHECK(log.heard().readings == 1);

  append(path, skewed.substr(after_skewed_stage + 10));
  CHECK(log.poll() == Next::poll);
  CHECK(log.heard().findings.size() == whole.findings.size());
  CHECK(log.heard().lines.back() == whole.lines.back());
}

TEST_CASE_FIXTURE(Single, "a file that is no log is passed over until it changes") {
  write(path, "notes on this directory\n");
  CHECK(log.poll() == Next::nothing);
  CHECK(log.heard().skipped_lines == 0);
  write(path, skewed);
  log.poll();
  CHECK(log.heard().lines == whole.lines);
}

TEST_CASE_FIXTURE(Rolling, "a marker with no part is waited for, and parts need no marker") {
  write(scratch / "appstatus_app.inprogress", "");
  CHECK(log.poll() == Next::poll);
  fs::remove(scratch / "appstatus_app.inprogress");
  copy({1, 2, 3, 4});
  CHECK(log.poll() == Next::nothing);
  CHECK(log.heard().lines == whole.lines);
}

TEST_CASE_FIXTURE(Rolling, "parts that are copied in out of order, or half, are waited for") {
  copy({4});
  log.poll();
  copy({1, 3});
  log.poll();
  write(place_of(parts[1]), stored_bytes(parts[1].path).substr(0, 1000));
  CHECK(log.poll() == Next::poll);
  copy({2});
  CHECK(log.poll() == Next::nothing);
  CHECK(log.heard().lines == whole.lines);
}

TEST_CASE_FIXTURE(Rolling, "a part that never comes is skipped, and the gap is named") {
  copy({1, 3, 4});
  for (const size_t index : {0, 2, 3}) backdate(place_of(parts[index]), 5min);
  log.poll();
  CHECK(log.poll() == Next::nothing);
  CHECK(mentions(log.heard(), "The part before events_3_"));
}

TEST_CASE_FIXTURE(Rolling, "compaction behind the reader changes nothing") {
  write(scratch / "appstatus_app.inprogress", "");
  copy({1, 2, 3, 4});
  log.poll();
  CHECK(compact() < 4);
  log.poll();
  CHECK(log.heard().lines == whole.lines);
  CHECK(log.heard().readings == 1);
}

TEST_CASE_FIXTURE(Rolling, "compaction of parts that are not read yet starts again from the compact part") {
  copy({1});
  log.poll();
  copy({2, 3, 4});
  CHECK(compact() > 1);
  CHECK(log.poll() == Next::nothing);
  CHECK(log.heard().readings == 2);
  CHECK(log.heard().lines.back() == whole.lines.back());
}

TEST_CASE_FIXTURE(Rolling, "a log that is cleaned away part by part repeats nothing") {
  write(scratch / "appstatus_app.inprogress", "");
  copy({1, 2, 3, 4});
  log.poll();
  for (const size_t index : {3, 0, 2, 1}) {
    fs::remove(place_of(parts[index]));
    log.poll();
  }
  CHECK(log.heard().lines == whole.lines);
}

}  // namespace sparkwatch::test
