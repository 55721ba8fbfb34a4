#include "compare/plan_diff.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace sparkwatch::compare {
namespace {

// A fact that one side has more often than the other.
struct Surplus {
  const PlanFact* fact;
  int64_t count;
};

std::vector<Surplus> surplus_of(const PlanOutline& side, const PlanOutline& other) {
  std::set<std::string_view> other_tables;
  for (const auto& [fact, count] : other) other_tables.insert(fact.table);
  std::vector<Surplus> surplus;
  for (const auto& [fact, count] : side) {
    // That a whole table came or went says it all.
    if (fact.topic == PlanTopic::columns && !other_tables.contains(fact.table)) continue;
    const auto found = other.find(fact);
    const int64_t more = count - (found == other.end() ? 0 : found->second);
    if (more > 0) surplus.push_back({&fact, more});
  }
  return surplus;
}

// " on a, b"
std::string keys_text(const PlanFact& fact) {
  if (fact.columns.empty()) return "";
  return fmt::format(" {} {}", fact.topic == PlanTopic::join ? "on" : "by", fmt::join(fact.columns, ", "));
}

std::string subject_text(const PlanFact& fact) {
  const std::string noun = name_of(fact.topic);
  if (fact.topic == PlanTopic::filter) {
    return fmt::format("filter on {}{}{}", fact.table_name, fact.table_name.empty() ? "" : ".", fact.columns.front());
  }
  if (fact.topic != PlanTopic::scan && fact.topic != PlanTopic::columns) return noun + keys_text(fact);
  return fact.table_name.empty() ? noun : noun + " of " + fact.table_name;
}

bool has_keys(PlanTopic topic) { return topic >= PlanTopic::join && topic <= PlanTopic::window; }

// The same thing, done another way.
bool is_reformed(const PlanFact& before, const PlanFact& after) {
  return before.topic != PlanTopic::other && before.subject() == after.subject();
}

// A key was added or dropped.
bool is_rekeyed(const PlanFact& before, const PlanFact& after) {
  return has_keys(before.topic) && before.topic == after.topic && !before.columns.empty() && !after.columns.empty() &&
         (std::ranges::includes(before.columns, after.columns) || std::ranges::includes(after.columns, before.columns));
}

class Differ {
 public:
  Differ(const PlanOutline& before, const PlanOutline& after)
      : removed_(surplus_of(before, after)), added_(surplus_of(after, before)) {}

  std::vector<PlanChange> take() {
    pair_up(is_reformed, [](const PlanFact& before, const PlanFact& after) {
      return PlanChange{after.topic, subject_text(after), before.form, after.form};
    });
    pair_up(is_rekeyed, [](const PlanFact& before, const PlanFact& after) {
      return PlanChange{after.topic, name_of(after.topic), before.form + keys_text(before),
                        after.form + keys_text(after)};
    });
    list_rest(removed_, &PlanChange::before);
    list_rest(added_, &PlanChange::after);
    std::ranges::stable_sort(changes_, {}, &PlanChange::topic);
    return std::move(changes_);
  }

 private:
  void pair_up(bool (*fits)(const PlanFact&, const PlanFact&),
               PlanChange (*describe)(const PlanFact&, const PlanFact&)) {
    // Past this, two plans have too little in common for pairs to help a reader.
    constexpr size_t kMostTrials = 1'000'000;
    if (removed_.size() * added_.size() > kMostTrials) return;
    for (Surplus& gone : removed_) {
      for (Surplus& come : added_) {
        const int64_t count = std::min(gone.count, come.count);
        if (count == 0 || !fits(*gone.fact, *come.fact)) continue;
        changes_.emplace_back(describe(*gone.fact, *come.fact)).count = count;
        gone.count -= count;
        come.count -= count;
      }
    }
  }

  void list_rest(const std::vector<Surplus>& rest, std::optional<std::string> PlanChange::*side) {
    const PlanFact* previous = nullptr;
    for (const auto& [fact, count] : rest) {
      if (count == 0) continue;
      const bool is_column = fact->topic == PlanTopic::columns;
      if (is_column && previous != nullptr && previous->topic == PlanTopic::columns && previous->table == fact->table) {
        *(changes_.back().*side) += ", " + fact->columns.front();
      } else {
        changes_.push_back({.topic = fact->topic, .subject = subject_text(*fact), .count = count});
        changes_.back().*side = is_column ? fact->columns.front() : fact->form;
      }
      previous = fact;
    }
  }

  std::vector<Surplus> removed_;
  std::vector<Surplus> added_;
  std::vector<PlanChange> changes_;
};

}  // namespace

std::vector<PlanChange> plan_diff(const PlanOutline& before, const PlanOutline& after) {
  return Differ(before, after).take();
}

}  // namespace sparkwatch::compare
