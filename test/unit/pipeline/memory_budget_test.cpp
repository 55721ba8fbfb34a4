#include "pipeline/memory_budget.hpp"

#include <doctest/doctest.h>

#include <string>

#include "support/files.hpp"
#include "support/followed_log.hpp"

namespace sparkwatch::test {

TEST_CASE("one log at a time goes past the budget, and the others share what is within it") {
  MemoryBudget budget(10);
  MemoryShare first(budget);
  MemoryShare second(budget);
  CHECK(first.try_grow(100));
  CHECK(second.try_grow(10));
  CHECK(!second.try_grow(1));
  CHECK(first.try_grow(100));
  first.shrink_to(50);
  CHECK(!second.try_grow(1));
  first.shrink_to(0);
  CHECK(second.try_grow(100));
  CHECK(!first.try_grow(11));
}

TEST_CASE("a log with a long line waits for memory, but not for a log whose file system hangs") {
  const Scratch scratch;
  const std::string text = decompressed(recorded("samples/join-fanout.zstd"));
  const std::string long_line = R"({"Event":"Other","text":")" + std::string(3 * kMiB, 'x') + "\"}\n";
  const size_t middle = text.find('\n', text.size() / 2) + 1;
  write(scratch / "whole", text);
  write(scratch / "app.inprogress", text.substr(0, middle));
  const Heard whole = read_whole(scratch / "whole");

  MemoryBudget budget(0);
  MemoryShare hung(budget);
  REQUIRE(hung.try_grow(1));
  MemoryRegistry registry;
  const WatchOptions watching;
  const AnalysisOptions analysis;
  const Follower::Context context{watching, analysis, registry, budget};
  Follower follower(context, {"", "app"});
  const auto next = [&] { return follower.run_slice({.log = {local_source(), scratch / "app.inprogress"}}).next; };
  SUBCASE("when it is new") {}
  SUBCASE("when it is live") { CHECK(next() == Slice::Next::poll); }

  write(scratch / "app.inprogress", text.substr(0, middle) + long_line + text.substr(middle));
  CHECK(next() == Slice::Next::wait_for_memory);
  CHECK(next() == Slice::Next::wait_for_memory);
  hung.set_waiting_for_source(true);
  for (const SteadyTime end = steady_now() + std::chrono::minutes(1); next() != Slice::Next::poll;) {
    if (steady_now() > end) FAIL("it is still waiting");
  }
  CHECK(registry.heard("app").lines == whole.lines);
  CHECK(registry.heard("app").skipped_lines == 0);
}

}  // namespace sparkwatch::test
