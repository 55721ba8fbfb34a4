// However a log arrives, it must come to the same as reading it whole.
#include <algorithm>

#include "support/files.hpp"
#include "support/followed_log.hpp"
#include "support/property.hpp"

namespace sparkwatch::test {
namespace {

namespace fs = std::filesystem;

// Some pieces are a few bytes long, to end inside headers, and the rest any length.
void append_in_pieces(const std::string& path, std::string_view bytes, FollowedLog& log) {
  append(path, "");
  const size_t longest = bytes.size() / 4 + 1;
  while (!bytes.empty()) {
    log.poll();
    const size_t size = std::min(any_between<size_t>(1, *rc::gen::arbitrary<bool>() ? 24 : longest), bytes.size());
    append(path, bytes.substr(0, size));
    bytes.remove_prefix(size);
  }
}

void assert_same(FollowedLog& log, const Heard& whole) {
  RC_ASSERT(log.poll() == Slice::Next::nothing);
  const Heard heard = log.heard();
  RC_ASSERT(heard.lines == whole.lines);
  RC_ASSERT(heard.findings.size() == whole.findings.size());
  RC_ASSERT(heard.readings == 1);
  RC_ASSERT(heard.skipped_lines == 0);
  RC_ASSERT(heard.gaps.empty());
}

void check_single_file(const std::string& bytes, const Heard& whole) {
  REQUIRE(!whole.findings.empty());
  check_property(10, [&] {
    const Scratch scratch;
    FollowedLog log(scratch / "app.inprogress", Layout::single);
    append_in_pieces(scratch / "app.inprogress", bytes, log);
    fs::rename(scratch / "app.inprogress", scratch / "app");
    assert_same(log, whole);
  });
}

}  // namespace

TEST_CASE("a single file fed in pieces, in each of Spark's codecs") {
  const Heard whole = read_whole(recorded("formats/workload.zstd"));
  for (const std::string codec : {"zstd", "lz4", "lzf", "snappy"}) {
    CAPTURE(codec);
    check_single_file(stored_bytes(recorded("formats/workload." + codec)), whole);
  }
}

TEST_CASE("a single file fed in pieces, plain and as gzip of two members") {
  const std::string path = recorded("samples/skewed-join.zstd");
  const std::string text = decompressed(path);
  check_single_file(text, read_whole(path));
  check_single_file(gzipped(text.substr(0, 5000)) + gzipped(text.substr(5000)), read_whole(path));
}

TEST_CASE("a rolling log fed in pieces, part after part") {
  const std::string source = recorded("formats/eventlog_v2_local-1798884000000");
  const Heard whole = read_whole(source, Layout::rolling);
  const std::vector<Part> parts = list_files({local_source(), source, Layout::rolling}).parts;
  REQUIRE(parts.size() == 4);
  REQUIRE(whole.lines.size() > 10);
  check_property(5, [&] {
    const Scratch scratch;
    FollowedLog log(scratch.path(), Layout::rolling);
    write(scratch / "appstatus_app.inprogress", "");
    for (const Part& part : parts)
      append_in_pieces(scratch / fs::path(part.path).filename(), stored_bytes(part.path), log);
    fs::rename(scratch / "appstatus_app.inprogress", scratch / "appstatus_app");
    assert_same(log, whole);
  });
}

TEST_CASE("a Databricks log fed in pieces, and rolled over at any line") {
  const std::string path = recorded("samples/skewed-join.zstd");
  const std::string text = decompressed(path);
  const Heard whole = read_whole(path);
  check_property(8, [&] {
    const Scratch scratch;
    FollowedLog log(scratch.path(), Layout::databricks);
    std::string_view rest = text;
    for (const std::string hour : {"09", "10"}) {
      const std::string_view part = rest.substr(0, rest.find('\n', any_between<size_t>(0, rest.size() / 2)) + 1);
      rest.remove_prefix(part.size());
      append_in_pieces(scratch / "eventlog", part.substr(0, any_between<size_t>(0, part.size())), log);
      // The new file may come before the one that the old was rolled into.
      fs::remove(scratch / "eventlog");
      if (*rc::gen::arbitrary<bool>() && log.heard().mark.offset > 0) write(scratch / "eventlog", rest.substr(0, 5000));
      log.poll();
      fs::remove(scratch / "eventlog");
      append_in_pieces(scratch / ("eventlog-2027-01-02--" + hour + "-00.gz"), gzipped(part), log);
    }
    append_in_pieces(scratch / "eventlog", rest, log);
    log.poll();
    RC_ASSERT(log.heard().lines == whole.lines);
    RC_ASSERT(log.heard().skipped_lines == 0);
  });
}

}  // namespace sparkwatch::test
