#include "text/finding_text.hpp"

#include <doctest/doctest.h>

namespace sparkwatch {
namespace {

TEST_CASE("a finding is never illustrated with another batch's plan") {
  const Run run;
  const Query batch{.id = 7, .plan = {.nodes = {{.name = "Union", .subtree_end = 1, .id = 0}}}};
  const auto text_for = [&](int64_t worst_batch) {
    return finding_text({.kind = "skew", .execution_id = worst_batch, .node_id = 0}, {run, batch}, {});
  };
  CHECK(text_for(7).find("| Union\n   | ^^^^^\n") != std::string::npos);
  CHECK(text_for(3) == "info[skew]: \n  --> execution 3, node 0\n");
}

}  // namespace
}  // namespace sparkwatch
