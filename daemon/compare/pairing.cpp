#include "compare/pairing.hpp"

#include <algorithm>
#include <unordered_set>

#include "model/statistics.hpp"
#include "reconstructor/query_shape.hpp"

namespace sparkwatch::compare {
namespace {

using Queries = std::vector<const QueryProfile*>;
using Partners = std::unordered_map<const QueryProfile*, const QueryProfile*>;  // from after to before

template <typename Sorted>
int64_t count_shared(const Sorted& left, const Sorted& right) {
  int64_t shared = 0;
  auto other = right.begin();
  for (const auto& item : left) {
    while (other != right.end() && *other < item) ++other;
    shared += other != right.end() && *other == item ? 1 : 0;
  }
  return shared;
}

double similarity(const QueryProfile& left, const QueryProfile& right) {
  const int64_t shared = count_shared(left.features, right.features);
  return ratio(shared, std::ssize(left.features) + std::ssize(right.features) - shared);
}

// The queries that have no twin on the other side. Every pair of them is tried, so only the weightiest are kept.
Queries without_twin(const Profile& side, const Profile& other) {
  constexpr size_t kMostTried = 1000;
  Queries queries;
  for (const QueryProfile& query : side.queries) {
    if (other.find(query.shape) == nullptr) queries.push_back(&query);
  }
  std::ranges::stable_sort(queries, std::greater(), [](const QueryProfile* query) {
    return std::pair(!query->findings.empty(), query->workload().total(Measure::time));
  });
  queries.resize(std::min(queries.size(), kMostTried));
  std::ranges::sort(queries);
  return queries;
}

// Each query's description, or nothing where it does not tell the query from the others of its side.
std::vector<std::string> telling_titles(const Queries& queries, const Profile& side) {
  std::unordered_map<std::string, int64_t> uses;
  for (const QueryProfile& query : side.queries) ++uses[without_run_marks(query.description)];
  std::vector<std::string> titles;
  for (const QueryProfile* query : queries) {
    const std::string title = without_run_marks(query->description);
    titles.push_back(uses[title] == 1 ? title : "");
  }
  return titles;
}

void pair_similar(const Profile& before, const Profile& after, Partners& partners) {
  constexpr double kLeastScore = 0.5;
  constexpr double kSameTitle = 0.3;
  constexpr double kNoTableInCommon = -0.1;
  struct Candidate {
    double score;
    QueryPair pair;
  };
  const Queries olds = without_twin(before, after);
  const Queries news = without_twin(after, before);
  const std::vector<std::string> old_titles = telling_titles(olds, before);
  const std::vector<std::string> new_titles = telling_titles(news, after);
  std::vector<Candidate> candidates;
  for (size_t row = 0; row < olds.size(); ++row) {
    for (size_t column = 0; column < news.size(); ++column) {
      const QueryProfile& was = *olds[row];
      const QueryProfile& now = *news[column];
      if (was.execution_id.has_value() != now.execution_id.has_value()) continue;
      const bool same_title = !old_titles[row].empty() && old_titles[row] == new_titles[column];
      const double score = similarity(was, now) + (!share_a_table(was, now) ? kNoTableInCommon
                                                   : same_title             ? kSameTitle
                                                                            : 0);
      if (score >= kLeastScore) candidates.push_back({score, {&was, &now}});
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  std::unordered_set<const QueryProfile*> taken;
  for (const auto& [score, pair] : candidates) {
    if (!taken.contains(pair.before) && partners.emplace(pair.after, pair.before).second) taken.insert(pair.before);
  }
}

}  // namespace

Trend QueryPair::trend(const MeasureInfo& info) const {
  const Workload& was = before->workload();
  const Workload& now = after->workload();
  return trend_of(info, was.mean(info.measure), now.mean(info.measure), std::min(was.runs(), now.runs()));
}

bool QueryPair::data_went(Trend direction) const {
  return std::ranges::any_of(kMeasures,
                             [&](const MeasureInfo& info) { return info.is_load && trend(info) == direction; });
}

bool share_a_table(const QueryProfile& left, const QueryProfile& right) {
  return (left.tables.empty() && right.tables.empty()) || count_shared(left.tables, right.tables) > 0;
}

std::vector<QueryPair> pair_queries(const Profile& before, const Profile& after) {
  Partners partners;
  pair_similar(before, after, partners);
  std::vector<QueryPair> pairs;
  std::unordered_set<const QueryProfile*> paired;
  for (const QueryProfile& query : after.queries) {
    const QueryProfile* twin = before.find(query.shape);
    pairs.push_back({twin != nullptr ? twin : partners[&query], &query});
    paired.insert(pairs.back().before);
  }
  for (const QueryProfile& query : before.queries) {
    if (!paired.contains(&query)) pairs.push_back({.before = &query});
  }
  return pairs;
}

}  // namespace sparkwatch::compare
