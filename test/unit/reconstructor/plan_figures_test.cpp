#include "reconstructor/plan_figures.hpp"

#include <algorithm>
#include <numeric>

#include "support/property.hpp"

namespace sparkwatch::test {

TEST_CASE("a metric's figures are those of its values, with zeros for silent tasks and without the unset ones") {
  check_property(200, [] {
    const auto value = rc::gen::oneOf(rc::gen::inRange<int64_t>(-1, 3), rc::gen::inRange<int64_t>(0, int64_t{1} << 40));
    const auto reported = *rc::gen::nonEmpty(rc::gen::container<std::vector<int64_t>>(value));
    const auto from_driver = *rc::gen::container<std::vector<int64_t>>(any_between(0, 2), value);
    const int silent_tasks = any_between(0, 5);

    Query query{.stages = {std::make_shared<Stage>()}};
    Stage& stage = *query.stages.front();
    stage.has_job = true;
    stage.partitions = static_cast<int32_t>(reported.size()) + silent_tasks;
    for (const int64_t each : reported) stage.metrics.add_row(std::vector<AccumulatorUpdate>{{9, 1}, {7, each}});
    for (const int64_t each : from_driver) query.driver_updates.push_back({7, each});
    Plan plan{.nodes = {{.metrics = {{.accumulator = 7, .unit = Unit::bytes}, {.accumulator = 8}}, .subtree_end = 1}}};
    fill_figures(plan, query);

    std::vector<int64_t> all(silent_tasks, 0);
    for (const auto& values : {reported, from_driver})
      std::ranges::copy_if(values, std::back_inserter(all), [](int64_t each) { return each >= 0; });
    std::ranges::sort(all);
    RC_PRE(!all.empty());
    const Figures figures = plan[0].metrics[0].figures.value();
    RC_ASSERT(figures.total == std::accumulate(all.begin(), all.end(), int64_t{0}));
    RC_ASSERT(figures.min == all.front());
    RC_ASSERT(figures.median == all[all.size() / 2]);
    RC_ASSERT(figures.max == all.back());
    RC_ASSERT(!plan[0].metrics[1].figures.has_value());
  });
}

}  // namespace sparkwatch::test
