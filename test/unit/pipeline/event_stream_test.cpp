#include "pipeline/event_stream.hpp"

#include <doctest/doctest.h>

#include <filesystem>

#include "support/files.hpp"

namespace sparkwatch::test {

TEST_CASE("all that was read before a failure is applied, however many threads decode") {
  const std::string first = recorded("load/join-chain.zstd");
  const size_t text_bytes = decompressed(first).size();
  for (unsigned helpers = 0; helpers < 8; ++helpers) {
    const Scratch scratch;
    write(scratch / "events_1_app.zstd", stored_bytes(first));
    write(scratch / "events_2_app.zstd", stored_bytes(first));
    const LogLocation log{local_source(), scratch.path(), Layout::rolling};
    LogReader reader(log);
    reader.refresh(list_files(log));
    std::filesystem::remove(scratch / "events_2_app.zstd");

    size_t applied = 0;
    const ReadOptions options{.bytes = INT64_MAX, .gap_policy = GapPolicy::finish, .helpers = helpers};
    CHECK_THROWS_AS(
        stream_events(reader, events::PropertyFilter(), options, [&](EventBatch& batch) { applied += batch.bytes; }),
        SourceError);
    CHECK(applied == text_bytes);
  }
}

}  // namespace sparkwatch::test
